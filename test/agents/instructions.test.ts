import { describe } from 'vitest';
import { instructionParts } from '../../src/agents/instructions/brief.ts';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { done } from '../support/model.ts';
import { complete, eventually, expectOutcome, PARTS, part, taskOf, test } from '../support/world.ts';

/** The marks that a request holds, in order and with repeats. */
const marksIn = (request) => JSON.stringify(request.body).match(/(?<=MARK_)[a-z]+/g) ?? [];
const warningsOf = ({ warnings }) => warnings.map(({ message }) => message).join('\n');
const skill = (name, more = '') => `---\nname: MARK_${name}\ndescription: Use when: asked\n${more}---\nMARK_body\n`;
const TWO = taskOf([part('a'), part('b', { write: ['parts/b', 'web'] })]);
const works = (id, before = []) => [...before, { run: complete(id) }, done()];

describe.concurrent('instructions', () => {
  test.skipIf(!CAN_RUN_CLAUDE)('Claude Code gets what it loads alone, less secrets', async ({ world, expect }) => {
    const { home } = world;
    world.init({
      ...PARTS,
      '.gitignore': 'CLAUDE.local.md\n.env\nlocal/\n.claude/skills/mine\n',
      'CLAUDE.md':
        'MARK_root: see @docs/one.md. Not `@docs/code.md`.\n\n<!-- MARK_comment -->\n\n' +
        '@.env @local/notes.md @local/tokens.md @~/diary.md @docs/link.md @docs/gone.md\n',
      'AGENTS.md': 'MARK_codex',
      'docs/one.md': 'MARK_one @two.md',
      'docs/two.md': 'MARK_two @../CLAUDE.md',
      'docs/code.md': 'MARK_code',
      '.claude/CLAUDE.md': 'MARK_dot @../docs/two.md',
      '.claude/rules/deep/all.md': 'MARK_rule',
      '.claude/rules/web.md': '---\npaths:\n  - "web/**/*.ts"\n---\nMARK_scoped',
      '.claude/skills/shared/SKILL.md': skill('skill'),
      '.claude/skills/manual/SKILL.md': skill('manual', 'disable-model-invocation: true\n').replace(': asked', ''),
      'web/ui/CLAUDE.md': 'MARK_nested',
      'web/.claude/skills/ui/SKILL.md': skill('webskill'),
      '.mcp.json': '{"mcpServers": {"prices": {"command": "false"}}}',
    });
    world.write({
      'CLAUDE.local.md': 'MARK_local',
      '.env': 'MARK_secret',
      'local/notes.md': 'MARK_notes',
      'local/tokens.md': 'MARK_secret',
      '.claude/skills/mine/SKILL.md': skill('mine'),
      [`${home}/diary.md`]: 'MARK_diary',
      [`${home}/style.txt`]: 'MARK_style',
      [`${home}/.claude/CLAUDE.md`]: 'MARK_user @~/style.txt',
    });
    world.sh('ln -s ~/diary.md docs/link.md; git add docs; git commit -qm Link');
    const readsNested = { tool: 'Read', input: { file_path: `${world.repo}/web/ui/CLAUDE.md` } };
    const model = await world.model(
      {
        anyone: [{ text: 'Hello.' }],
        a: works('a', [{ run: 'cat /run/fak-files/skills/*/mine/SKILL.md' }]),
        b: works('b', [readsNested]),
      },
      'claude',
    );
    const env = { ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
    await world.start('claude', ['-p', 'Hello.'], { env });
    const status = expectOutcome(await world.run(TWO, model.flags, '--no-review', '--max-tokens', '1M'), 'verified');

    const [[plain], [a, afterSkill], [b, afterRead]] = ['anyone', 'a', 'b'].map((who) => model.asked(who).map(marksIn));
    const shared = 'user style root one two notes dot rule local mine skill'.split(' ');
    expect(a).toEqual(shared);
    expect(plain.filter((mark) => mark !== 'secret').sort()).toEqual(shared.toSorted());
    expect(b).toEqual([...shared, 'scoped', 'nested', 'webskill']);
    expect(afterSkill).toContain('body');
    expect(afterRead).toEqual([...b, 'nested']);
    for (const name of [
      '.env',
      'local/tokens.md',
      '~/diary.md',
      'docs/link.md',
      'docs/gone.md',
      'MCP servers (prices)',
    ])
      expect(warningsOf(status)).toContain(name);
  });

  test('Codex gets what it loads alone, as it was at the launch, also after a resume', async ({ world, expect }) => {
    const { home } = world;
    world.init({
      ...PARTS,
      '.gitignore': 'AGENTS.override.md\n',
      'AGENTS.md': 'MARK_root',
      'CLAUDE.md': 'MARK_claude',
      'notes/AGENTS.md': 'MARK_overridden',
      'notes/old/TEAM.md': 'MARK_fallback',
      'web/AGENTS.md': `MARK_nested ${'long '.repeat(400)} MARK_end`,
      '.agents/skills/group/one/SKILL.md': skill('skill').replace(': asked', ''),
    });
    const config = 'project_doc_fallback_filenames = ["TEAM.md"]\nproject_doc_max_bytes = 1000\n';
    world.write({
      'notes/AGENTS.override.md': 'MARK_override',
      [`${home}/.codex/AGENTS.md`]: 'MARK_user',
      [`${home}/.codex/config.toml`]: `developer_instructions = "MARK_developer"\n${config}[plugins.lint]\n`,
    });
    const model = await world.model({
      anyone: [{ text: 'Hello.' }],
      a: works('a', [{ fault: 'hang' }, { run: 'echo MARK_worker | tr -d "\\n" > web/AGENTS.md' }]),
      b: works('b'),
    });
    const cwd = `${world.repo}/notes/old`;
    const provider = ['-c', 'model_provider="m"', '-c', `model_providers.m={name="m",base_url="${model.url}"}`];
    await world.start('codex', ['exec', '--disable=plugins', '-c', 'analytics.enabled=false', ...provider, 'Hello.'], {
      cwd,
    });
    const chain = taskOf([
      part('a', { write: ['parts/a', 'web/AGENTS.md'] }),
      part('b', { write: ['parts/b', 'web'], after: ['a'] }),
    ]);
    const flags = [model.flags, '--no-review', '--max-tokens', '1M'];
    const launch = await world.fak(['ultracode', '--task', world.taskFile(chain), '--launch', ...flags], { cwd });
    expect(launch.stderr).toMatch(/the end of web\/AGENTS.md.*\n.*plugins \(lint\)/);
    await eventually(() => model.asked('a').length > 0);
    await world.ultracode('cancel');
    world.write({ [`${home}/.codex/AGENTS.md`]: 'MARK_later', 'notes/AGENTS.override.md': 'MARK_later' });
    expectOutcome(await world.ultracode('resume', '--json'), 'verified');

    const shared = 'developer user root override fallback skill'.split(' ');
    expect(marksIn(model.asked('anyone')[0]).sort()).toEqual(shared.toSorted());
    for (const request of [...model.asked('a').slice(0, 2), ...model.asked('b')])
      expect(marksIn(request)).toEqual([...shared, 'nested']);
  });

  test("the reviewer of fak verify gets the base's, and not the change's", async ({ world, expect }) => {
    world.init({ ...PARTS, 'CLAUDE.md': 'MARK_base' });
    world.write({ 'parts/a': 'ready\n', '.gitignore': 'AGENTS.md\n', 'AGENTS.md': 'MARK_change' });
    const model = await world.model({});
    await world.fak(['verify', '--check', 'sh check.sh a', '--reviewer', 'codex', '--upstream', model.url]);
    expect(marksIn(model.asked('reviewer')[0])).toEqual(['base']);
  });

  test('siblings share a start, a text comes once, and much that lies below a lease is only named', ({ expect }) => {
    const nested = (name, text) => ({ name: `${name}/AGENTS.md`, text, inBase: true, scope: [name] });
    const files = [
      { name: 'AGENTS.md', text: 'Everywhere.', inBase: true },
      nested('a', 'Everywhere.\n'),
      nested('b', 'Twins.'),
      nested('c', 'Twins.'),
      nested('d', 'Long. '.repeat(3000)),
    ];
    const partsFor = (...lease) => instructionParts({ files, skills: [] }, lease, '/copies');
    expect(partsFor('a')).toMatchObject({ shared: partsFor('b').shared, own: false });
    expect(partsFor('b/x', 'c').own).toMatch(/\(for b, c\) \w+\nTwins.\n\w+>>>$/);
    expect(partsFor('d/x').own).toContain('Long.');
    expect(partsFor('.').own).toMatch(/\n\nBefore .*: b\/AGENTS.md \(for b, c\), d\/AGENTS.md \(for d\)$/);
    expect(instructionParts({ files: [], skills: [] }, ['.'], '/copies')).toMatchObject({ shared: false, own: false });
  });
});
