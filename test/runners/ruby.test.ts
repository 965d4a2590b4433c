import { describe, expect, test } from 'vitest';
import { readTests } from './rig.ts';
import { AGAIN, readUnchanged, WHOLE, works } from './unread.ts';

const keepGoing = { options: { keepGoing: true } };
const STOPPED = { ...WHOLE, stoppedEarly: true };
const RED_AND_GREEN = [{ status: 'failed' }, { status: 'passed' }];

describe.skipIf(!works('rspec --version'))('RSpec', () => {
  const spec = (first) => `RSpec.describe 'x' do\n  it('a') { ${first} }\n  it('b') { }\nend\n`;

  test('is read behind rake, with its formatters, and tests see nothing of it', async () => {
    const { report, statuses } = await readUnchanged(
      {
        Rakefile: "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new(:default)\n",
        '.rspec': '--format documentation --order rand:7 --backtrace --warnings\n',
        'fixture/inner_spec.rb': spec(''),
        'spec/shared.rb': "RSpec.shared_examples('a number') { it('is numeric') { } }\n",
        'spec/calc_spec.rb': `require 'shared'
RSpec.describe 'Calc' do
  subject { 2 - 3 }
  it 'adds "é"' do
    expect(subject).to eq 5
  end
  it { is_expected.to eq(-1) }
  it('waits') { pending 'a fix'; raise }
  context(Object.new.to_s) { it_behaves_like 'a number' }
  it 'starts a runner' do
    expect([ENV['FAK_REPORTS'], ENV['RUBYOPT'], defined?(JSON)]).to eq [nil, nil, nil]
    expect(\`rspec fixture\`).to include '2 examples'
  end
end
`,
      },
      'rake',
    );
    expect(statuses).toEqual({
      'spec/calc_spec.rb: Calc adds "é"': 'failed',
      'spec/calc_spec.rb: Calc it { is_expected.to eq(-1) }': 'passed',
      'spec/calc_spec.rb: Calc waits': 'skipped',
      'spec/calc_spec.rb: Calc #<Object:0x> behaves like a number is numeric': 'passed',
      'spec/calc_spec.rb: Calc starts a runner': 'passed',
    });
    expect(report).toMatchObject({ ...WHOLE, runners: ['rspec'] });
    const failed = report.tests.find(({ status }) => status === 'failed');
    expect(failed).toMatchObject({ line: 4, failedAt: 5, message: expect.stringContaining('expected: 5') });
  });

  test.for(['exit', 'exit!(0)', spec('exit'), spec('exit!(0)'), spec('RSpec.world.wants_to_quit = true')])(
    'an early exit is cut short: %j',
    async (text) => {
      expect((await readTests({ 'spec/x_spec.rb': text }, 'rspec', keepGoing)).report.cutShort).not.toEqual([]);
    },
  );

  test('says when it stopped early, and can be made to go on or to run one test', async () => {
    const files = { 'spec/a_spec.rb': spec('raise'), 'spec/new_spec.rb': `${spec('')}Missing\n` };
    const unloaded = [{ file: 'spec/new_spec.rb', message: expect.stringContaining('Missing') }];
    expect((await readUnchanged(files, 'rspec')).report).toMatchObject({ ...STOPPED, unloaded });
    expect((await readTests(files, 'rspec --fail-fast spec/a_spec.rb')).report).toMatchObject(STOPPED);
    expect(await readTests(files, 'rspec --fail-fast', keepGoing)).toMatchObject({
      code: 0,
      report: { ...WHOLE, unloaded, tests: RED_AND_GREEN },
    });
    const similar = { 'spec/a_spec.rb': "require 'missing'", 'spec/b_spec.rb': spec('') };
    expect((await readTests(similar, 'rspec')).report.unloaded).toMatchObject([{ file: 'spec/a_spec.rb' }]);
    const only = [{ file: 'spec/a_spec.rb', name: 'x b' }];
    const twice = await readTests(files, `rspec spec/a_spec.rb && ${AGAIN}`, { options: { only } });
    expect(twice).toMatchObject({ code: 0, report: { ...WHOLE, tests: [only[0], only[0]] } });
  });

  test.for(["RSpec.configure { |c| c.after(:suite) { raise 'left over' } }", 'at_exit { exit 2 }'])(
    'a failure beside the examples is never excused: %s',
    async (hook) => {
      const { code, report } = await readTests({ 'spec/a_spec.rb': spec('raise') + hook }, 'rspec', keepGoing);
      expect([code > 0, report.otherFailures.length]).toEqual([true, 1]);
    },
  );
});

for (const [runner, library, parent, skip] of [
  ['minitest', 'minitest/autorun', 'Minitest::Test', 'skip'],
  ['test-unit', 'test/unit', 'Test::Unit::TestCase', 'omit'],
]) {
  describe.skipIf(!works(`ruby -e 'gem "${runner}"; gem "rake"'`))(runner, () => {
    const Rakefile = "require 'rake/testtask'\nRake::TestTask.new(:default) { |t| t.pattern = 'test/*_test.rb' }\n";
    const suite = (first, name = 'T') => `require '${library}'
class ${name} < ${parent}
  ${runner === 'minitest' ? 'def self.test_order; :alpha; end' : ''}
  def test_a
    ${first}
  end
  def test_b; end
end
`;

    test('is read behind rake', async () => {
      const files = {
        Rakefile,
        'test/a_test.rb': suite('assert_equal 5, 2 - 3') + suite(`${skip} 'no database'`, 'U'),
      };
      const { report, statuses } = await readUnchanged(files, 'SEED=1 rake');
      expect(statuses).toEqual({
        'test/a_test.rb: T#test_a': 'failed',
        'test/a_test.rb: T#test_b': 'passed',
        'test/a_test.rb: U#test_a': 'skipped',
        'test/a_test.rb: U#test_b': 'passed',
      });
      expect(report).toMatchObject({ ...WHOLE, runners: [runner] });
      expect(report.tests).toContainEqual(expect.objectContaining({ status: 'failed', line: 4, failedAt: 5 }));
      expect(report.tests).toContainEqual(expect.objectContaining({ message: 'no database' }));
    });

    test.for([`exit\n${suite('')}`, `${suite('')}exit`, suite('exit'), suite('exit!(0)'), suite('raise Interrupt')])(
      'an early exit is cut short: %j',
      async (text) => {
        const { report } = await readTests({ 'test/a_test.rb': text }, 'ruby -Itest test/a_test.rb', keepGoing);
        expect(report.cutShort).not.toEqual([]);
      },
    );

    test('says when a file did not load, and can be made to go on or to run one test', async () => {
      const files = { Rakefile, 'test/a_test.rb': suite('flunk'), 'test/new_test.rb': `${suite('', 'U')}Missing\n` };
      const unloaded = [{ file: 'test/new_test.rb', message: expect.stringContaining('Missing') }];
      expect((await readUnchanged(files, 'rake')).report).toMatchObject({ ...STOPPED, unloaded });
      expect(await readTests(files, 'rake', keepGoing)).toMatchObject({
        code: 0,
        report: { ...WHOLE, unloaded, tests: RED_AND_GREEN },
      });
      const loader = { 'test/all.rb': '%w[a_test.rb new_test.rb].each { |file| require_relative file }\n' };
      expect(await readTests({ ...files, ...loader }, 'ruby test/all.rb', keepGoing)).toMatchObject({
        code: 0,
        report: { ...WHOLE, unloaded, tests: RED_AND_GREEN },
      });
      const only = [{ file: 'test/a_test.rb', name: 'T#test_b' }];
      const twice = await readTests(files, `ruby -Itest test/a_test.rb && ${AGAIN}`, { options: { only } });
      expect(twice).toMatchObject({ code: 0, report: { ...WHOLE, tests: [only[0], only[0]] } });
    });
  });
}

test.skipIf(!works(`ruby -e 'gem "minitest"'`))("a minitest spec's name does not hold its position", async () => {
  const files = { 'calc.rb': "describe('Calc') { describe('add') { it('sums') { _(1).must_equal 1 } } }\n" };
  const { statuses } = await readTests(files, 'ruby -rminitest/autorun calc.rb');
  expect(statuses).toEqual({ 'calc.rb: Calc::add#sums': 'passed' });
});
