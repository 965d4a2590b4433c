import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Relay } from 'bullmq';
import { type RedisOptions as AllOptions, Redis } from 'ioredis';
import manifest from '../../package.json' with { type: 'json' };
import { PASSWORD_VARIABLE } from '../plan/queue-address.ts';
import { memoised } from '../support/collections.ts';
import { errorCode, errorMessage, FakError, usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

type RedisOptions = Omit<AllOptions, 'replyMapping'>;

export const VERSION = manifest.version;
/** Starts every key in Redis. */
export const PREFIX = 'fak';
/** A launcher or a worker that has been silent for this many seconds is taken for dead. */
export const SILENT_SECONDS = 10;

/** Turns that any worker of this version may take. */
export const SHARED_QUEUE = `turns-${VERSION}`;
export const checksQueue = (worker: string): string => `checks-${worker}`;
/** Questions, which need no slot, and turns that are meant for this worker. */
export const directQueue = (worker: string): string => `direct-${worker}`;

const CONNECT_MS = 5000;
const RECONNECT_MS = 500;
const GOODBYE_MS = 1000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const ignore = (): void => {};

function optionsOf({ protocol, hostname, port, username, pathname }: URL): RedisOptions {
  const host = hostname.replace(/^\[|\]$/g, '');
  return {
    host,
    port: Number(port || 6379),
    db: Number(pathname.slice(1)),
    username: decodeURIComponent(username) || undefined,
    password: process.env[PASSWORD_VARIABLE] || undefined,
    // Hosted services choose their certificate by the name, which Node sends only when it is told to.
    tls: protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    connectTimeout: CONNECT_MS,
    disconnectTimeout: 0,
    // A pulled cable closes no socket. No command of ours blocks for this long.
    socketTimeout: 2 * SILENT_SECONDS * 1000,
    maxRetriesPerRequest: null,
  };
}

/** BullMQ copies a client for each call that blocks. A copy that it closes while Redis is down would reconnect for ever. */
class Client extends Redis {
  readonly #copies: Redis[] = [];
  #isEnded = false;

  constructor(options: RedisOptions) {
    super({ ...options, retryStrategy: () => (this.#isEnded ? null : RECONNECT_MS) });
    // Each queue listens to the one client.
    this.setMaxListeners(0);
  }

  override duplicate(override?: Partial<RedisOptions>): Redis {
    const copy = super.duplicate(override).on('error', ignore);
    this.#copies.push(copy);
    return copy;
  }

  endAll(): void {
    this.#isEnded = true;
    for (const client of [this, ...this.#copies]) client.disconnect();
  }
}

/** Resolves to the error that keeps a new client from working, if there is one. */
function firstError(redis: Redis): Promise<unknown> {
  return Promise.race([
    redis.ping().then(ignore, (error: unknown) => error),
    new Promise((resolve) => redis.on('error', resolve)),
    sleep(CONNECT_MS, new Error('it does not answer'), { ref: false }),
  ]);
}

async function admitsAnyone(options: RedisOptions): Promise<boolean> {
  const stranger = new Client({ ...options, username: undefined, password: undefined });
  const error = await firstError(stranger);
  stranger.endAll();
  return error === undefined;
}

function unreachable(address: string, error: unknown): FakError {
  if (/NOAUTH|WRONGPASS/.test(errorMessage(error)))
    return new FakError(`Redis at ${address} wants its password. Put the right one in ${PASSWORD_VARIABLE}.`);
  const cause = errorCode(error) ?? oneLine(errorMessage(error));
  if (/CERT|LEAF_SIGNATURE/.test(cause)) {
    const remedy = "Use the name that it was issued for, and put your own authority's file in NODE_EXTRA_CA_CERTS.";
    return new FakError(`The certificate of Redis at ${address} is not trusted (${cause}). ${remedy}`);
  }
  return new FakError(`Redis at ${address} cannot be reached (${cause}). Start redis-server there, or mend --queue.`);
}

/** One process's way to the queue. Once open, it outlasts a restart of Redis. */
export class Connection {
  readonly address: string;
  readonly redis: Client;
  readonly relay: Relay;
  readonly queue: (name: string) => Queue;

  private constructor(address: string, redis: Client) {
    const shared = { connection: redis, prefix: PREFIX };
    this.address = address;
    this.redis = redis;
    this.relay = new Relay({
      ...shared,
      leaseDuration: SILENT_SECONDS * 1000,
      heartbeatInterval: 1000,
      maxMessageSize: 4 * 2 ** 20,
    }).on('error', ignore);
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    this.queue = memoised((name: string) =>
      new Queue(name, { ...shared, defaultJobOptions, streams: { events: { maxLen: 10 } } }).on('error', ignore),
    );
  }

  static async open(address: string): Promise<Connection> {
    const url = new URL(address);
    const options = optionsOf(url);
    const isLocal = LOOPBACK.test(url.hostname);
    const needsPassword = `A Redis beyond loopback needs a password. Start it with --requirepass, and put that in ${PASSWORD_VARIABLE}.`;
    // Whoever can write to the queue can run confined code on every worker, spend its login, and pose as a worker.
    if (!isLocal && (!options.password || (await admitsAnyone(options)))) throw usageError(needsPassword);
    const redis = new Client(options);
    const error = await firstError(redis);
    if (error !== undefined) {
      redis.endAll();
      throw unreachable(address, error);
    }
    const connection = new Connection(address, redis);
    await connection.relay.waitUntilReady().catch(async (cause: unknown) => {
      await connection.close();
      throw new FakError(`Redis at ${address} cannot be used: ${oneLine(errorMessage(cause))}`);
    });
    return connection;
  }

  get isUp(): boolean {
    return this.redis.status === 'ready';
  }

  async close(): Promise<void> {
    await briefly(this.relay.close());
    this.redis.endAll();
  }
}

/** Waits a moment for a last word to Redis, which would wait for ever while Redis is down. */
export async function briefly(goodbye: Promise<unknown>): Promise<void> {
  await Promise.race([goodbye.catch(ignore), sleep(GOODBYE_MS, undefined, { ref: false })]);
}
