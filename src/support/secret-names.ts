import { basename } from 'node:path';

const SECRET = new RegExp(
  `^(${[
    '\\.env([._-].+)?|.+\\.env|\\.envrc|\\.dev\\.vars',
    '.+\\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate(\\.backup)?)|id_(rsa|dsa|ecdsa|ed25519)([-_][\\w-]+)?',
    '\\.(npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|secrets?)|terraform\\.tfvars',
    '\\.?credentials|\\.?(credentials|secrets?|client_secret.*|service[-_]?account.*key.*)\\.(json|toml|ya?ml)',
    'service[-_]?account\\.json',
  ].join('|')})$`,
  'i',
);
const EXAMPLE = /(^|[._-])(example|sample|template|tmpl|dist|defaults?|schema)([._-]|$)/i;
/** Code that reads the variables, such as `.env.d.ts`, and notes about them. */
const SOURCE = /\.([cm]?[jt]s|md)$/;

/** Whether a file of this name usually holds a password or a key. */
export function isNamedLikeSecret(path: string): boolean {
  const name = basename(path);
  return SECRET.test(name) && !EXAMPLE.test(name) && !SOURCE.test(name);
}
