// What the first requests of a small task cost, beside the plain agent's. Tokens are a request's bytes over four.
import { loadSource } from '../load-source.js';
import { FAK, makeRepository, PARTS, rounded, target, timed } from '../rig.js';

const TASK = 'Complete part a.';
/** Neither vendor caches a shorter prompt. */
const LEAST_CACHED = 1024;
const tokensOf = (bytes) => Math.ceil(bytes / 4);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const assignment = (id) => ({ id, text: `Complete part ${id}.`, write: [`parts/${id}`] });
const DONE = { reply: { status: 'done', summary: 'Done.', files: [], findings: [] } };
const scriptFor = (parts) => ({
  lead: [{ run: 'cat parts/*' }, { reply: { assignments: parts.map(assignment) } }],
  ...Object.fromEntries(parts.map((id) => [id, [{ run: `echo ready > parts/${id}` }, DONE]])),
});

const CLAUDE_MODEL = 'claude-opus-4-8';
const AGENTS = {
  codex: {
    flags: [],
    // Plugins and analytics would try the internet. Without plugins, the peer's request is if anything smaller.
    plain: (url) => ({
      argv: [
        'codex',
        'exec',
        '--disable=plugins',
        '-c',
        'analytics.enabled=false',
        '-c',
        `openai_base_url="${url}"`,
        TASK,
      ],
    }),
    threadOf: ({ headers }) => headers['thread-id'],
    blocksOf: ({ body }) => body.input.map(({ id: _id, ...item }) => ({ text: JSON.stringify(item), ends: true })),
  },
  claude: {
    flags: ['--model', CLAUDE_MODEL],
    plain: (url) => ({ argv: ['claude', '-p', TASK, '--model', CLAUDE_MODEL], env: { ANTHROPIC_BASE_URL: url } }),
    threadOf: ({ headers }) => headers['x-claude-code-session-id'],
    // Anthropic caches only up to a block that the request marks.
    blocksOf: ({ body }) =>
      [...body.tools, ...body.system, ...body.messages.flatMap(({ content }) => content)]
        .map((block) => (typeof block === 'string' ? { type: 'text', text: block } : block))
        .map(({ cache_control, ...block }) => ({ text: JSON.stringify(block), ends: Boolean(cache_control) })),
  },
};
const CLAUDE_ENV = { ANTHROPIC_API_KEY: 'sk-scripted-key', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };

/** The longest run of whole blocks at the request's start that one of the earlier ones sent under the same cache key. */
function cachedTokens({ blocksOf }, request, earlier) {
  const blocks = blocksOf(request);
  const sharedWith = (other) => {
    const theirs = blocksOf(other);
    const differsAt = theirs.findIndex(({ text }, at) => text !== blocks[at]?.text);
    const same = differsAt < 0 ? theirs : theirs.slice(0, differsAt);
    const cached = same.slice(0, same.findLastIndex(({ ends }) => ends) + 1);
    return tokensOf(sum(cached.map(({ text }) => Buffer.byteLength(text))));
  };
  const sameKey = earlier.filter(({ body }) => body.prompt_cache_key === request.body.prompt_cache_key);
  const longest = Math.max(0, ...sameKey.map(sharedWith));
  return longest < LEAST_CACHED ? 0 : longest;
}

/** Each role's first request. Siblings start at once, so none is credited with what another has sent. */
function firstRequests(agent, { requests }) {
  const firsts = requests.filter((request) => request === requests.find(({ who }) => who === request.who));
  const rows = firsts.map((request) => {
    const areSiblings = (other) => PARTS.includes(request.who) && PARTS.includes(other.who);
    const earlier = requests.slice(0, requests.indexOf(request)).filter((other) => !areSiblings(other));
    const ownThread = earlier.filter((other) => agent.threadOf(other) === agent.threadOf(request));
    return {
      who: request.who,
      tokens: tokensOf(request.bytes),
      opens_thread: ownThread.length === 0,
      cached: cachedTokens(agent, request, earlier),
      cached_by_own_thread: cachedTokens(agent, request, ownThread),
    };
  });
  return rows.toSorted((a, b) => a.who.localeCompare(b.who));
}

async function measureAgent(backend, root, startModel) {
  const agent = AGENTS[backend];
  const alone = await startModel(backend, { anyone: [{ text: 'Done.' }] });
  const { argv, env } = agent.plain(alone.url);
  await timed(argv, root, { ...CLAUDE_ENV, ...env }).finally(alone.close);
  const plain = tokensOf(alone.requests[0].bytes);

  const run = async (text, parts) => {
    const model = await startModel(backend, scriptFor(parts));
    const flags = ['--check', `sh check.sh ${parts.join(' ')}`, '--backend', backend, '--upstream', model.url];
    await timed([...FAK, 'run', text, ...flags, ...agent.flags], root, CLAUDE_ENV).finally(model.close);
    return firstRequests(agent, model);
  };
  const whole = await run(TASK, ['a']);
  const overPlain = (count) => rounded(sum(whole.map(count)) / plain, 2);
  return {
    plain,
    over_plain: {
      uncached: overPlain(({ tokens, cached }) => tokens - cached),
      threads: overPlain(({ tokens, opens_thread }) => (opens_thread ? tokens : 0)),
      uncached_by_own_thread: overPlain(({ tokens, cached_by_own_thread }) => tokens - cached_by_own_thread),
      without_cache: overPlain(({ tokens }) => tokens),
    },
    kept_whole: whole,
    split_in_three: await run('Complete the parts.', PARTS),
  };
}

export async function measure() {
  const { startModel } = await loadSource('../test/support/model.ts');
  const root = makeRepository('tokens');
  const codex = await measureAgent('codex', root, startModel);
  const claude = await measureAgent('claude', root, startModel);
  return {
    model: 'scripted, on the real Codex and Claude Code: a lead that reads once, a worker and a reviewer',
    counting: {
      tokens: "A request's whole body, in bytes, over four. No tokenizer and no real provider was used.",
      cached:
        'The whole blocks at the start of a request that an earlier one sent under the same cache key, if they come to 1,024 tokens. For Claude Code they must end at a block that was marked for caching. A real cache can miss.',
      uncached: "The first request of each role, less what is cached. This is how fak's cap counts input.",
      threads: 'The first request of each thread, in full. A worker that goes on in the thread of the lead opens none.',
      uncached_by_own_thread: 'As uncached, if the provider shared nothing between threads.',
      without_cache: 'The first request of each role, in full, as a provider with no cache bills it.',
    },
    targets: [
      target('first requests, uncached, over plain codex exec', codex.over_plain.uncached, { most: 1 }),
      target("threads' first requests, in full, over plain codex exec", codex.over_plain.threads, { most: 1 }),
    ],
    codex,
    claude,
  };
}
