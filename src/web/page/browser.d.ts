// What the browser and the bundler have, and TypeScript's own types lack.
declare module '*.css';

interface Window {
  trustedTypes?: {
    createPolicy(name: string, rules: { createHTML(source: string): string }): { createHTML(source: string): string };
  };
}
