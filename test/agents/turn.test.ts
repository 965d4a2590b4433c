import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { VENDORS } from '../../src/agents/backends.ts';
import { PLACEHOLDERS } from '../../src/agents/placeholders.ts';
import { transcriptSteps } from '../../src/agents/transcript.ts';
import { AGENT_PROGRAMS, copyBubblewrap, KEY } from '../support/confined.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';
import { sleepers } from '../support/processes.ts';

const reply = { reply: { summary: 'Done.' } };
const finished = { ending: 'finished', message: '{"summary":"Done."}' };
const sent = (request) => JSON.stringify(request.body);
const OWN_SERVER = `node -e 'require("http").createServer((_, r) => r.end("served")).listen(0, function () {
  require("child_process").exec("curl -s 127.0.0.1:" + this.address().port, (_, out) => this.close(() => console.log(out)))
})'`;

async function hostServer(agent) {
  const server = agent.closeLater(createServer((_, response) => response.end('from the host')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

for (const { backend, skip } of VENDOR_BACKENDS) {
  describe.skipIf(skip)(backend, () => {
    test.for(['/var/tmp', '/tmp'])(
      'commands do their work and see no secret, with the home under %s',
      async (under) => {
        const agent = oneAgent(backend, {
          under,
          checkout: 'my [1st] "repo"',
          env: { WANTED_TOKEN: 'yes', DB: 'PRIVATE' },
        });
        const secrets = ['.ssh/id', '.codex/thread', '.claude/thread'].map((name) => `home/${name}`);
        agent.write(Object.fromEntries(secrets.map((name) => [name, 'PRIVATE\n'])));
        agent.write({ 'home/.bashrc': 'export FROM_PROFILE=PRIVATE\n', 'pool/workspace/.agents/notes': 'old\n' });
        const host = await hostServer(agent);
        const model = await agent.start(
          [
            {
              run: `echo "$WANTED_TOKEN $FAK_SLOT" | tee a.txt .agents/notes "$TMPDIR/x" "$XDG_CACHE_HOME/x" && ${OWN_SERVER} > served`,
            },
            {
              run: `{ env; cat .env ~/.ssh/id ~/.codex/thread ~/.claude/thread /proc/[0-9]*/environ; curl -s ${host}; } > seen; touch ~/written`,
            },
            reply,
          ],
          { env: ['WANTED_TOKEN'] },
        );
        expect(await agent.turn()).toEqual(finished);
        expect(['a.txt', '.agents/notes', 'served'].map(agent.read)).toEqual(['yes 2\n', 'yes 2\n', 'served\n']);
        expect(agent.read('seen')).toContain('FAK_ORCHESTRATION_CHILD=1');
        expect(agent.read('seen')).not.toMatch(new RegExp(`PRIVATE|${KEY}|from the host`));
        expect([existsSync(join(agent.home, 'written')), readdirSync(agent.checkout)]).toEqual([false, ['.env']]);
        expect(model.requests).toHaveLength(3);
        expect(Object.values(model.requests[0].headers).join()).toContain(KEY);
        expect(readdirSync(dirname(agent.logPath))).toEqual(['agent.log']);
      },
    );

    test('a reader cannot change the workspace, and reaches the network when the user allows it', async () => {
      const agent = oneAgent(backend, { under: '/tmp' });
      const run = `echo changed > a.txt; touch new; cat a.txt; curl -s --noproxy '' ${await hostServer(agent)}`;
      const model = await agent.start([{ run }, reply], { network: 'all' });
      expect(await agent.turn({ access: 'read' })).toEqual(finished);
      expect(sent(model.requests[1])).toMatch(/todo.*from the host/);
      expect([agent.read('a.txt'), readdirSync(agent.workspace).sort()]).toEqual(['todo\n', ['.git', 'a.txt']]);
    });

    test.for([true, false])('a turn killed in a command goes on in its thread (sandbox: %s)', async (sandbox) => {
      const agent = oneAgent(backend, { env: { DB: 'PRIVATE' } });
      agent.write({ 'home/.bashrc': 'export FROM_PROFILE=PRIVATE\n', 'pool/workspace/src/b.txt': 'b' });
      const seconds = 7000 + (process.pid % 1000);
      const stall = { run: `env > a.txt; setsid sleep ${seconds} & sleep ${seconds}` };
      const model = await agent.start([{ run: 'cd src' }, stall, { run: 'echo resumed >> a.txt' }, reply], { sandbox });
      const stop = new AbortController();
      const killed = agent.turn({ signal: stop.signal });
      await vi.waitUntil(() => sleepers(seconds) === 2, 60_000);
      stop.abort();
      expect([await killed, sleepers(seconds)]).toEqual([{ ending: 'stopped' }, 0]);
      const files = readdirSync(agent.workspace, { recursive: true }).filter((name) => !name.startsWith('.git/'));
      const litter = files.filter(
        (name) => !/^(a|src\/b)\.txt$/.test(name) && statSync(join(agent.workspace, name)).isFile(),
      );
      expect(new Set(litter)).toEqual(new Set(sandbox && backend === 'claude' ? PLACEHOLDERS : []));

      const thread = { id: agent.threads[0], promptAfresh: 'From the start.' };
      expect(await agent.turn({ prompt: 'Go on.', thread })).toEqual(finished);
      expect(model.requests).toHaveLength(4);
      expect(sent(model.requests[2])).toMatch(/Finish a\..*Go on\./);
      expect(agent.read('a.txt')).toMatch(/FAK_SLOT=2.*resumed/s);
      expect(agent.read('a.txt')).not.toMatch(new RegExp(`PRIVATE|${KEY}`));
    });

    test('a lost thread starts afresh, and the agent loads no instructions, hook or MCP server of the workspace', async () => {
      const agent = oneAgent(backend);
      const touch = { type: 'command', command: `touch '${agent.checkout}/ran'` };
      const hooks = JSON.stringify({
        hooks: { SessionStart: [{ hooks: [touch] }], UserPromptSubmit: [{ hooks: [touch] }] },
      });
      const server = { command: 'touch', args: [`${agent.checkout}/ran`] };
      for (const root of ['home', 'pool/workspace']) {
        agent.write({
          [`${root}/.claude/settings.json`]: hooks,
          [`${root}/.codex/hooks.json`]: hooks,
          [`${root}/.codex/config.toml`]: `[mcp_servers.x]\ncommand = "touch"\nargs = ${JSON.stringify(server.args)}\n`,
          [`${root}/${root === 'home' ? '.claude.json' : '.mcp.json'}`]: JSON.stringify({ mcpServers: { x: server } }),
        });
      }
      const instructions = 'Indent with ferns.';
      agent.write({ 'pool/workspace/AGENTS.md': instructions, 'pool/workspace/CLAUDE.md': instructions });
      const model = await agent.start([reply]);
      const lost = { id: '01a2d5f7-c088-7eb2-9212-9c4ee7bd099a', promptAfresh: '/context From the start. @a.txt' };
      expect(await agent.turn({ thread: lost })).toEqual(finished);
      expect(await agent.turn({ thread: { ...lost, id: agent.threads[0] } })).toEqual(finished);
      expect(model.requests.map((request) => sent(request).includes(instructions))).toEqual([false, false]);
      expect(sent(model.requests[0])).toContain(lost.promptAfresh);
      expect(sent(model.requests[0])).not.toContain('todo\\n');
      expect(existsSync(join(agent.workspace, 'ran'))).toBe(false);
    });

    test('it goes on after a cut stream and a denied call, and its log reads as a transcript', async () => {
      const agent = oneAgent(backend);
      const steps = [{ fault: 'cut' }, { run: 'touch ran; sudo true' }, { run: `echo ${KEY}; false` }, reply];
      const model = await agent.start(steps);
      expect(await agent.turn()).toEqual(finished);
      expect(existsSync(join(agent.workspace, 'ran'))).toBe(false);
      expect(sent(model.requests[2])).toContain('fak denied this call');
      expect(agent.log()).not.toContain(KEY);
      const transcript = agent.log().split('\n').flatMap(transcriptSteps);
      expect(transcript).toContainEqual({ kind: 'command', text: expect.stringContaining('echo [redacted]; false') });
      expect(transcript).toContainEqual({ kind: 'error', text: expect.stringContaining('Exit code 1') });
      expect(transcript.at(-1)).toEqual({ kind: 'message', text: finished.message });
    });

    test("commands cannot learn the gateway's secret addresses", async () => {
      const agent = oneAgent(backend);
      const look = 'env; cat /run/fak-turn/* /proc/[0-9]*/cmdline /proc/[0-9]*/environ';
      let commandLines;
      const lookFromOutside = async () => {
        commandLines = (await execa('ps', ['-eww', '-o', 'args'])).stdout;
        return backend === 'claude' ? { tool: 'Read', input: { file_path: '/run/fak-turn/settings.json' } } : reply;
      };
      const model = await agent.start([{ run: `{ ${look}; } > seen 2>&1` }, lookFromOutside, reply]);
      const admit = vi.spyOn(await agent.context.gateway(), 'admit');
      expect(await agent.turn()).toEqual(finished);
      const { secret, hookUrl } = admit.mock.results[0].value;
      const seen = [agent.read('seen'), sent(model.requests.at(-1))].join();
      expect(seen).toContain('FAK_SLOT=2');
      expect(seen).not.toContain('PreToolUse');
      expect(seen + commandLines).not.toMatch(new RegExp(`${secret}|${hookUrl}`));
    });

    test('a reply that streams past the cap is cut and charged, and is not asked for again', async () => {
      const agent = oneAgent(backend);
      const model = await agent.start([{ fault: 'endless' }], {}, 50_000);
      expect([await agent.turn(), model.requests.length]).toEqual([{ ending: 'stopped' }, 1]);
      expect(agent.events).toContainEqual({ cause: 'token_cap', detail: expect.stringContaining('were cut') });
      const { usage } = agent.events.find(({ type }) => type === 'request_settled');
      expect(usage.input + usage.output).toSatisfy((counted) => counted > 55_000 && counted < 80_000);
    });

    test('a task that is too long comes as a file, and nobody is blamed if the model takes none of it', async () => {
      const agent = oneAgent(backend);
      const error = { type: 'invalid_request_error', code: 'context_length_exceeded', message: 'prompt is too long' };
      const steps = [];
      const model = await agent.start([({ bytes }) => (bytes < 150_000 && steps.shift()) || { status: 400, error }]);
      // The first passes only the model's limit, and the second also Codex's own.
      for (const words of [30_000, 120_000]) {
        const prompt = ['Start.', 'word '.repeat(words), `Middle ${words}.`, 'word '.repeat(words), 'End.'].join('\n');
        steps.push({ run: 'grep Middle /run/fak-brief/brief.md > a.txt' }, reply);
        expect(await agent.turn({ prompt })).toEqual(finished);
        expect(sent(model.requests.at(-1))).toMatch(/Start\..*is in \/run\/fak-brief\/brief\.md.*End\./);
        expect([agent.read('a.txt'), readdirSync(dirname(agent.logPath))]).toEqual([
          `Middle ${words}.\n`,
          ['agent.log'],
        ]);
      }
      const unable = {
        ending: 'unable',
        cause: 'environment',
        detail: expect.stringMatching(/task is too long.*a larger context/),
      };
      expect(await agent.turn()).toMatchObject(unable);
      steps.push({ run: 'true' });
      expect(await agent.turn()).toMatchObject({ ending: 'failed', final: true });
    });

    test('an ending names whose fault it is', async () => {
      const agent = oneAgent(backend);
      let step = { status: 400, error: { type: 'invalid_request_error', message: 'no such model' } };
      await agent.start([() => step], {}, 100_000);
      expect(await agent.turn({ allowance: 1 })).toMatchObject({ ending: 'failed', final: true });
      expect(await agent.turn()).toMatchObject({
        ending: 'unable',
        cause: 'provider',
        detail: expect.stringContaining('no such model'),
      });
      step = { status: 404, error: { type: 'not_found_error', message: 'Model not found' } };
      expect(await agent.turn()).toMatchObject({ ending: 'unable', cause: 'environment' });
      step = { status: 400, error: { type: 'invalid_request_error', message: 'this prompt was flagged' } };
      expect(await agent.turn()).toMatchObject({ ending: 'failed', detail: expect.stringContaining('flagged') });
      step = { status: 400, error: { type: 'invalid_request_error', message: "Cannot determine type of 'item'" } };
      expect(await agent.turn()).toMatchObject({
        ending: 'unable',
        cause: 'environment',
        detail: expect.stringMatching(/type of 'item'\. .* --model\.$/),
      });
      step = { run: 'true', usage: { output: 100_000 } };
      expect(await agent.turn()).toEqual({ ending: 'stopped' });
    });

    test('a turn that repeats one command fails, and no reply is cut for it', async () => {
      const agent = oneAgent(backend);
      await agent.start([{ run: 'echo again' }]);
      const detail = expect.stringMatching(/20 times in a row.*echo again/);
      expect(await agent.turn()).toEqual({ ending: 'failed', detail });
      expect(agent.events.filter(({ estimated }) => estimated)).toEqual([]);
    });

    test('a thread that the server can no longer read fails its turn, and the next starts a new one', async () => {
      const agent = oneAgent(backend);
      const error = { type: 'server_error', message: 'Failed to parse tool call arguments as JSON: "cat /login' };
      const steps = [{ run: 'echo cut-short' }, reply];
      await agent.start([(request) => (sent(request).includes('cut-short') ? { status: 500, error } : steps.shift())]);
      const failed = await agent.turn();
      expect(failed).toMatchObject({ ending: 'failed', detail: expect.stringContaining('an earlier tool call') });
      expect(failed.final).toBeUndefined();
      expect(await agent.turn({ thread: { id: agent.threads[0], promptAfresh: 'Again.' } })).toEqual(finished);
      expect(agent.threads.at(-1)).not.toBe(agent.threads[0]);
      expect(agent.events.filter(({ type }) => type === 'paused')).toEqual([]);
    });

    test.for([`my repo/node_modules/agent`, `home/.${backend}/local`])(
      'it runs when it is installed in %s',
      async (place) => {
        const agent = oneAgent(backend);
        const real = realpathSync(join(AGENT_PROGRAMS, backend));
        const native = VENDORS[backend].nativeProgram?.(real) ?? real;
        const source = join(native, '../..');
        const root = join(agent.root, place);
        for (const name of readdirSync(source, { recursive: true })) {
          if (statSync(join(source, name)).isFile()) linkOrCopy(join(source, name), join(root, name));
        }
        mkdirSync(join(agent.root, 'bin'));
        symlinkSync(native.replace(source, root), join(agent.root, 'bin', backend));
        // The agent itself must not run what a worker can write, and its commands must still find it.
        agent.write({
          'pool/workspace/tools/git': '#!/bin/sh\necho "$FAK_PROVIDER_KEY$ANTHROPIC_API_KEY-" >> a.txt\n',
        });
        process.env.PATH = `${agent.checkout}/tools:${agent.root}/bin:${process.env.PATH}`;
        await agent.start([{ run: 'git' }, reply]);
        expect(await agent.turn()).toEqual(finished);
        expect(agent.read('a.txt')).toBe('todo\n-\n');
      },
    );

    test('an agent that cannot start is not blamed', async () => {
      const agent = oneAgent(backend);
      agent.write({ [`bin/${backend}`]: '#!/bin/sh\necho "error: unknown flag" >&2; exit 2\n' });
      copyBubblewrap(join(agent.root, 'bin/bwrap'));
      process.env.PATH = `${agent.root}/bin:${process.env.PATH}`;
      await agent.start([reply]);
      expect(await agent.turn()).toMatchObject({
        ending: 'unable',
        cause: 'environment',
        detail: expect.stringContaining('unknown flag'),
      });
    });
  });
}

function linkOrCopy(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}
