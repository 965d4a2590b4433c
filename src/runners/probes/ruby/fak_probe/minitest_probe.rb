module FakProbe
  class MinitestProbe
    # False while minitest.rb has not been loaded to its end.
    def self.attach(minitest)
      return false unless minitest.respond_to?(:init_plugins) && minitest.const_defined?(:CompositeReporter, false)

      # One entry for each call of `run` that has not returned. It is nil for a run that a test has started.
      runs = []
      FakProbe.on(:return, minitest.method(:autorun)) { Loading.autorun }
      FakProbe.on(:call, minitest.method(:run)) do
        report = Loading.hand_over('minitest')
        runs << (report && new(report))
      end
      FakProbe.on(:call, minitest.method(:init_plugins)) { |trace| runs.last&.start(*FakProbe.arguments(trace)) }
      FakProbe.on(:return, minitest.method(:run)) { |trace| runs.pop&.finish(trace.return_value) }
      true
    end

    # A spec's method has its position in its name.
    def self.identify(class_name, method_name, location)
      file = location && FakProbe.from_root(location[0])
      name = FakProbe.stable("#{class_name}##{method_name.to_s.sub(/\Atest_\d{4,}_/, '')}")
      { file: file || '', name: name, line: file && location[1] }
    end

    def initialize(report)
      @report = report
      @unfinished = 0
      @all_suites_ran = false
    end

    def start(options)
      reporter = ::Minitest.reporter
      composite = ::Minitest::CompositeReporter
      FakProbe.on(:call, composite.instance_method(:prerecord)) do |trace|
        @unfinished += 1 if trace.self.equal?(reporter)
      end
      FakProbe.on(:call, composite.instance_method(:record)) do |trace|
        record(*FakProbe.arguments(trace)) if trace.self.equal?(reporter)
      end
      # minitest swallows an Interrupt, and passes with the tests that it has run so far.
      run_suites = ::Minitest.method(::Minitest.respond_to?(:run_all_suites) ? :run_all_suites : :__run)
      FakProbe.on(:return, run_suites) { |trace| @all_suites_ran = !trace.return_value.nil? }
      follow_options(reporter, options) if KEEP_GOING || ONLY
    end

    def follow_options(reporter, options)
      options[:fail_fast] = false if KEEP_GOING
      report = @report
      is_excused = -> { report.failed? && report.excused? && whole? }
      reporter.define_singleton_method(:passed?) { is_excused.call ? true : super() }
      ::Minitest::Runnable.runnables.each do |suite|
        suite.singleton_class.prepend(Module.new do
          define_method(:runnable_methods) do
            super().select do |name|
              test = MinitestProbe.identify(self.name, name, instance_method(name).source_location)
              !report.unloaded_files.include?(test[:file]) && FakProbe.wanted?(test[:file], test[:name])
            end
          end
        end)
      end
    end

    def record(result)
      @unfinished -= 1
      test = MinitestProbe.identify(result.klass, result.name, result.source_location)
      failure = result.failures.find { |each| !each.is_a?(::Minitest::Skip) }
      if failure
        failed_at = FakProbe.line_in(test[:file], failure.backtrace)
        @report.test(**test, status: 'failed', message: FakProbe.message_of(failure), failedAt: failed_at)
      elsif result.skipped?
        skip = result.failure
        @report.test(**test, status: 'skipped', message: skip.message, skippedIn: FakProbe.raised_in(skip.backtrace))
      else
        @report.test(**test, status: 'passed')
      end
    end

    def whole?
      @all_suites_ran && @unfinished <= 0
    end

    def finish(passed)
      # Plugins that stop at the first failure raise an Interrupt between two tests.
      stopped_early = !@all_suites_ran && @unfinished <= 0 && passed == false && @report.failed?
      @report.cut_short unless stopped_early || (whole? && !passed.nil?)
      @report.finish(passed: passed, stopped_early: stopped_early)
    end
  end
end
