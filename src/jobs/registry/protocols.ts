import { jsonObject } from '../../support/json.ts';
import type { Registry } from './user-registries.ts';

/** Takes an address that a listing names, and returns the one by which a worker can download it. */
export type Offer = (address: string) => string;

/** What an install asks of one kind of registry. Its other pages, such as the user's account, stay out of reach. */
interface Protocol {
  /** The paths, below the registry's address, whose answers name downloads. */
  listings?: RegExp;
  /** The paths whose answers are passed on as they are. */
  files?: RegExp;
  rewrite(body: string, offer: Offer): string;
}

const NPM_NAME = String.raw`(@[\w.~-]+(/|%2f))?\w[\w.~-]*`;

function offerInJson(body: string, key: string, offer: Offer): string {
  return JSON.stringify(JSON.parse(body), (name, value: unknown) =>
    name === key && typeof value === 'string' ? offer(value) : value,
  );
}

export const PROTOCOLS: Record<Registry['protocol'], Protocol> = {
  npm: {
    listings: new RegExp(`^${NPM_NAME}$`, 'i'),
    files: new RegExp(`^${NPM_NAME}/-/(@[\\w.~-]+/)?[\\w.~+-]+\\.tgz$`, 'i'),
    rewrite(body, offer) {
      // A package's author writes the rest of its listing, so only this field may name a download.
      const listing = JSON.parse(body) as { versions?: Record<string, { dist?: { tarball?: string } }> };
      for (const { dist } of Object.values(listing.versions ?? {}))
        if (dist?.tarball) dist.tarball = offer(dist.tarball);
      return JSON.stringify(listing);
    },
  },
  python: {
    listings: /^\w[\w.-]*\/$/,
    rewrite: (body, offer) =>
      jsonObject(body)
        ? offerInJson(body, 'url', offer)
        : body.replace(/(?<=\bhref=["'])[^"']+/gi, (address) => offer(address.replaceAll('&amp;', '&'))),
  },
  go: {
    files: /^[\w.~!%/-]+\/@(latest|v\/(list|[\w.~!%+-]+\.(info|mod|zip)))$/,
    rewrite: (body) => body,
  },
  cargo: {
    listings: /^config\.json$/,
    files: /^(1|2|3\/[\w-]|[\w-]{2}\/[\w-]{2})\/[\w-]+$/,
    // Without `api` there is nowhere to publish, and without `auth-required` Cargo asks for no token.
    rewrite(body, offer) {
      const { dl } = JSON.parse(body) as { dl: string };
      return JSON.stringify({
        dl: offer(dl.includes('{') ? dl : `${dl.replace(/\/$/, '')}/{crate}/{version}/download`),
      });
    },
  },
};
