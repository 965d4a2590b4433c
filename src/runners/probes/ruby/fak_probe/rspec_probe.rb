module FakProbe
  class RSpecProbe
    # What `verify/disarm` puts around an argument. An example that is named after its text must keep its name.
    SPOILING = /\(\(::File\.write\(::ENV\["FAK_MARKS"\].*?\) (?:\|\||&&) \(|\) \|\| nil\)/

    def self.attach(runner)
      return false unless runner.method_defined?(:run_specs)

      # One entry for each call of `run` that has not returned. It is nil for a run that a test has started.
      runs = []
      FakProbe.on(:call, runner.instance_method(:run)) do |trace|
        report = Loading.hand_over('rspec') if runs.empty?
        runs << (report && new(report, trace.self))
      end
      FakProbe.on(:return, runner.instance_method(:run)) { |trace| runs.pop&.finish(trace.return_value) }
      true
    end

    def initialize(report, runner)
      @report = report
      @configuration = runner.configuration
      @world = runner.world
      @sources = {}
      @names = {}.compare_by_identity
      @left = nil
      @specs_started = false
      on_reporter(:start) { |count| @left = count }
      on_reporter(:example_finished) { |example| record(example) }
      on_reporter(:notify_non_example_exception) { |error, context| record_error(error, context) }
      # Sources are read before any example runs, since examples may mock File.
      FakProbe.on(:call, runner.method(:run_specs)) do
        @specs_started = true
        @world.all_examples.each { |example| identify(example) }
      end
      follow_options(runner) if KEEP_GOING || ONLY
    end

    # Asking the configuration for its reporter would make one, before the project has chosen its output.
    def on_reporter(name)
      FakProbe.on(:call, ::RSpec::Core::Reporter.instance_method(name)) do |trace|
        is_ours = Report.current.equal?(@report) && trace.self.equal?(@configuration.instance_variable_get(:@reporter))
        yield(*FakProbe.arguments(trace)) if is_ours
      end
    end

    def follow_options(runner)
      report = @report
      world = @world
      probe = self
      @configuration.define_singleton_method(:load_spec_files) do
        super()
        world.wants_to_quit = false if KEEP_GOING && report.unloaded_files.any?
        force(fail_fast: false) if KEEP_GOING
        force(fail_if_no_examples: false) if ONLY || report.failed?
        world.all_example_groups.each do |group|
          world.filtered_examples[group] = world.filtered_examples[group].select { |example| probe.wanted?(example) }
        end
      end
      runner.define_singleton_method(:run_specs) do |groups|
        code = super(groups)
        report.failed? && report.excused? && probe.whole? ? 0 : code
      end
    end

    def wanted?(example)
      file, name = identify(example).values_at(:file, :name)
      !@report.unloaded_files.include?(file) && FakProbe.wanted?(file, name)
    end

    # A shared example belongs to the spec file that includes it.
    def identify(example)
      @names[example] ||= begin
        metadata = example.metadata
        file = FakProbe.from_root(metadata[:rerun_file_path]) || ''
        is_here = FakProbe.from_root(metadata[:absolute_file_path]) == file
        { file: file, name: FakProbe.stable(name_of(example)), line: is_here ? metadata[:line_number] : nil }
      end
    end

    # RSpec names an example without a title after the last matcher that ran, which a failure changes.
    def name_of(example)
      metadata = example.metadata
      return metadata[:full_description] unless metadata[:description_args].join.empty?

      path = metadata[:absolute_file_path]
      lines = @sources[path] ||= File.file?(path) ? JsonText.utf8(File.binread(path)).lines.map(&:strip) : []
      first, second = lines[metadata[:line_number] - 1, 2]
      text = first.to_s.match?(/(\bdo|\{)\z/) ? "#{first} #{second}" : first.to_s
      "#{JsonText.utf8(example.example_group.metadata[:full_description])} #{text.gsub(SPOILING, '')}"
    end

    def record(example)
      @left -= 1
      test = identify(example)
      result = example.execution_result
      error = example.exception
      if error
        errors = error.respond_to?(:all_exceptions) ? error.all_exceptions : [error]
        failed_at = FakProbe.line_in(test[:file], errors.first.backtrace)
        @report.test(**test, status: 'failed', message: message_of(errors.first), failedAt: failed_at)
      elsif result.pending_message || @configuration.dry_run?
        @report.test(**test, status: 'skipped', message: result.pending_message)
      else
        @report.test(**test, status: 'passed')
      end
    end

    def message_of(error)
      error.class.name.to_s.start_with?('RSpec::') ? error.message : "#{error.class}: #{FakProbe.message_of(error)}"
    end

    def record_error(error, context)
      loaded = context[/\AAn error occurred while loading (.+?)\.(?:$| - Did you mean)/, 1]
      if loaded
        # Without a file that `--require` names, no spec loads.
        is_spec = @configuration.files_to_run.any? { |path| File.expand_path(path) == File.expand_path(loaded) }
        @report.unloaded((is_spec && FakProbe.from_root(loaded)) || '', error)
      elsif !error.is_a?(SystemExit)
        @report.other_failure("#{context} #{message_of(error)}")
      end
    end

    def whole?
      @specs_started && @left <= 0
    end

    def finish(code)
      stopped_early = !code.nil? && !whole? && (@report.failed? || @world.non_example_failure == true)
      @report.cut_short if code.nil? || !(whole? || stopped_early)
      @report.finish(passed: code&.zero?, stopped_early: stopped_early)
    end
  end
end
