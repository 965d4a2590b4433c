// `node bench/local-model.js URL [CASE...]` runs fak and the real Codex on the model of a llama.cpp server, and writes
// witnesses/local-model.json. With cases named, it runs only those and writes no witness. Nobody else may use the server:
//
//   llama-server -m SmolLM2-1.7B-Instruct-Q4_0.gguf -a SmolLM2-1.7B-Instruct -c 8192 -np 1 -n 320 --temp 0.3 \
//     --metrics --chat-template-file bench/local-model.jinja
//   node bench/local-model.js http://127.0.0.1:8080
//
// The witness is from conda-forge's llama.cpp 9222. Its CPU library uses only SSE3, so one built for AVX-512 took its place.
import { join } from 'node:path';
import { CASES } from './local-model-cases.js';
import { ENV, FAK, machine, PROJECT, SCRATCH, sh, start, target, write } from './rig.js';

/** They take the place of Codex's own, which cost 3,700 tokens and minutes on a CPU. */
const INSTRUCTIONS =
  'You are a coding agent. You change files only by calling the tool exec_command with a shell command. Always call it first, and give your final JSON only after you have seen its result.\n';
const EXIT_CODES = { verified: 0, partial: 4, refuted: 5, unverified: 6 };
/** fak ends a run after 30 minutes by itself, so one that takes longer hangs. */
const HANG_MS = 35 * 60_000;

const [server, ...named] = process.argv.slice(2);
if (!URL.canParse(server) || named.some((name) => !CASES[name])) {
  console.error(`Usage: node bench/local-model.js URL [CASE...]\nCases: ${Object.keys(CASES).join(', ')}`);
  process.exit(2);
}

async function fromServer(path) {
  const reply = await fetch(new URL(path, server));
  if (!reply.ok) throw new Error(`${reply.url} answered ${reply.status}. Start llama-server with --metrics.`);
  return reply;
}

/** The prompt tokens that the server has read, less those from its cache, and the tokens that it has generated. */
async function serverTokens() {
  const metrics = await (await fromServer('/metrics')).text();
  const counter = (name) => Number(new RegExp(`^llamacpp:${name} (.+)`, 'm').exec(metrics)[1]);
  return counter('prompt_tokens_total') + counter('tokens_predicted_total');
}

function commit(root, files, message) {
  for (const [path, text] of Object.entries(files)) write(join(root, path), text);
  sh(root, `git add -A; git commit -qm '${message}'`);
}

function configureCodex({ longInstructions }, context) {
  const instructions = write(join(ENV.HOME, '.codex/instructions.md'), INSTRUCTIONS);
  const settings = [`model_context_window = ${context}`];
  if (!longInstructions) settings.push(`model_instructions_file = "${instructions}"`);
  write(join(ENV.HOME, '.codex/config.toml'), settings.join('\n'));
}

const checkoutState = (root) => sh(root, 'git status --porcelain --branch; git rev-parse HEAD');

/** Sets up the case's repository, and gives the arguments for fak. */
function prepare(root, { files, task, check, change, flags }, model) {
  sh(SCRATCH, `git init -q -b main ${root}`);
  commit(root, files, 'Start');
  const shared = [...(check ? ['--check', check] : []), ...(flags?.split(' ') ?? [])];
  if (!change) return ['run', task, '--model', model, ...shared];
  sh(root, 'git switch -qc change');
  commit(root, change, task);
  return ['verify', '--reviewer', `codex:${model}`, ...shared];
}

/** Judges a commit without fak. The model wrote its code, so the hidden test runs in Codex's read-only sandbox. */
async function judge(root, commitId, hidden) {
  sh(root, `git checkout -q --detach ${commitId}`);
  const { code } = await start(['codex', 'sandbox', '--', 'sh', '-c', hidden], root);
  return code === 0 ? 'right' : 'wrong';
}

async function runCase(name, model) {
  const spec = CASES[name];
  const root = join(SCRATCH, name);
  const args = prepare(root, spec, model);
  const checkout = checkoutState(root);
  const before = await serverTokens();
  const running = start([...FAK, ...args, '--upstream', new URL('/v1', server).href, '--json'], root, {
    CODEX_API_KEY: '',
  });
  const watchdog = setTimeout(() => running.child.kill('SIGKILL'), HANG_MS);
  const { code, stdout, stderr, ms } = await running;
  clearTimeout(watchdog);

  const status = Object.values(EXIT_CODES).includes(code) ? JSON.parse(stdout) : undefined;
  const result = spec.change ? 'change' : status?.result?.commit;
  return {
    case: name,
    command: ['fak', ...args.map((word) => (word.includes(' ') ? JSON.stringify(word) : word))].join(' '),
    ended_well: status !== undefined && code === EXIT_CODES[status.outcome.verdict],
    verdict: status?.outcome.verdict,
    proof: status?.outcome.proof,
    stopped: status?.stopped ?? undefined,
    warnings: status?.warnings?.filter(({ code }) => code !== 'preset_cap').map(({ message }) => message),
    reason: status?.outcome.reason ?? stderr.slice(-500),
    checkout_untouched: checkoutState(root) === checkout,
    hidden_test: result ? await judge(root, result, spec.hidden) : 'no result',
    fak_tokens: (status?.budget ?? status?.review)?.counted_tokens,
    metering: status?.budget?.metering,
    server_tokens: (await serverTokens()) - before,
    seconds: Math.round(ms / 1000),
  };
}

const properties = await (await fromServer('/props')).json();
const [{ id: model, meta }] = (await (await fromServer('/v1/models')).json()).data;
const { n_ctx: context, params } = properties.default_generation_settings;

const witness = {
  command: 'node bench/local-model.js URL',
  machine: machine(),
  model: { name: model, parameters: meta.n_params, bytes: meta.size, context },
  server: {
    program: 'llama.cpp',
    build: properties.build_info,
    slots: properties.total_slots,
    temperature: Number(params.temperature.toFixed(2)),
  },
  runs: [],
};
for (const name of named.length > 0 ? named : Object.keys(CASES)) {
  configureCodex(CASES[name], context);
  witness.runs.push(await runCase(name, model));
  console.log(JSON.stringify(witness.runs.at(-1)));
}

const none = (what, isBad) => target(what, witness.runs.filter(isBad).length, { most: 0 });
witness.targets = [
  none('verified, but wrong by the hidden test', (run) => run.verdict === 'verified' && run.hidden_test !== 'right'),
  none("a change to the user's checkout", (run) => !run.checkout_untouched),
  none('hung or crashed', (run) => !run.ended_well),
  none("a token count other than the server's", (run) => run.fak_tokens !== run.server_tokens),
];
if (named.length === 0) write(join(PROJECT, 'witnesses/local-model.json'), `${JSON.stringify(witness, null, 2)}\n`);
for (const { what, measured, met } of witness.targets) {
  console.log(`${met ? 'met   ' : 'MISSED'}  ${what}: ${measured} of ${witness.runs.length} runs`);
  if (!met) process.exitCode = 1;
}
