module FakProbe
  class TestUnitProbe
    SKIPS = %w[Omission Pending].freeze

    def self.attach(mediator)
      return false unless mediator.method_defined?(:run)

      runs = []
      FakProbe.on(:call, mediator.instance_method(:run)) do |trace|
        report = Loading.hand_over('test-unit')
        runs << (report && new(report, trace.self))
      end
      FakProbe.on(:return, mediator.instance_method(:run)) { |trace| runs.pop&.finish(trace.return_value) }
      true
    end

    def initialize(report, mediator)
      @report = report
      @faults = nil
      suite = mediator.instance_variable_get(:@suite)
      deselect(suite) if KEEP_GOING || ONLY
      @left = suite.size
      mediator.add_listener(::Test::Unit::TestCase::STARTED_OBJECT) { @faults = [] }
      mediator.add_listener(::Test::Unit::TestResult::FAULT) { |fault| add(fault) }
      mediator.add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) { |test| record(test) }
    end

    def identify(test)
      path, line = test.class.instance_method(test.method_name).source_location
      file = path && FakProbe.from_root(path)
      { file: file || '', name: FakProbe.stable("#{test.class.name}##{test.local_name}"), line: file && line }
    end

    def deselect(suite)
      suite.tests.select! do |test|
        next deselect(test).any? if test.respond_to?(:tests)

        file, name = identify(test).values_at(:file, :name)
        !@report.unloaded_files.include?(file) && FakProbe.wanted?(file, name)
      end
      suite.tests
    end

    def add(fault)
      return if fault.label == 'Notification'

      if @faults
        @faults << fault
      elsif !SKIPS.include?(fault.label)
        @report.other_failure(fault.message)
      end
    end

    def record(test)
      identity = identify(test)
      failure = @faults.find { |fault| !SKIPS.include?(fault.label) }
      if failure
        failed_at = FakProbe.line_in(identity[:file], failure.location)
        @report.test(**identity, status: 'failed', message: FakProbe.message_of(failure), failedAt: failed_at)
      else
        @report.test(**identity, status: @faults.empty? ? 'passed' : 'skipped', message: @faults.first&.message)
      end
      @faults = nil
      @left -= 1
    end

    def finish(result)
      stopped_early = !result.nil? && @left.positive? && !result.passed?
      @report.cut_short if result.nil? || (@left.positive? && !stopped_early)
      result.define_singleton_method(:passed?) { true } if @report.excused? && !stopped_early
      @report.finish(passed: result&.passed?, stopped_early: stopped_early)
    end
  end
end
