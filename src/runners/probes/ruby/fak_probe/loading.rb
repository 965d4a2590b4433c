module FakProbe
  # minitest and test-unit start as the process ends, after plain Ruby has loaded the test files. This covers that time.
  module Loading
    TEST_FILE = /\A(test|spec|tc)_.*\.rb\z|_(test|spec)\.rb\z/
    DECLARES_TESTS = /^\s*class \S+ *< *\S*(Test|TestCase|Spec)\b|^\s*(describe\b|require\b.*minitest)/
    RAKE_LOADER = $PROGRAM_NAME.end_with?('rake_test_loader.rb')
    @report = nil

    class << self
      def watch
        at_exit { end_without_runner($!) }
        @report = Report.begin('minitest') if named_files.any? { |path| File.binread(path).match?(DECLARES_TESTS) }
        go_on_after_failed_requires if KEEP_GOING && loads_test_files?
      end

      # Rake's loader, `ruby -e`, or a script of the project's such as test/all.rb.
      def loads_test_files?
        RAKE_LOADER || $PROGRAM_NAME == '-e' || (@report.nil? && $PROGRAM_NAME.match?(%r{(\A|/)(test|spec)/[^/]+\.rb\z}))
      end

      def named_files
        paths = RAKE_LOADER ? ARGV.flat_map { |pattern| Dir.glob(pattern) } : [$PROGRAM_NAME]
        paths.select { |path| File.basename(path).match?(TEST_FILE) && File.file?(path) }
      end

      def autorun
        # Rake may load the runner itself, and still leave the tests to a process of their own.
        return if File.basename($PROGRAM_NAME) == 'rake'

        @report ||= Report.begin('minitest')
        # This runs just before the runner, which after `exit 0` would run whatever had been loaded.
        at_exit { @report&.cut_short('The process exited while its test files were loaded.') if $!.is_a?(SystemExit) }
      end

      # The report for a runner that starts now.
      def hand_over(runner)
        @report.rename(runner) if @report && runner != 'minitest'
        report = @report || Report.begin(runner)
        @report = nil
        report
      end

      def end_without_runner(error)
        return unless @report

        @report.rename('test-unit') if defined?(::Test::Unit::AutoRunner)
        if error.is_a?(ScriptError) || error.is_a?(StandardError)
          @report.unloaded(file_that_failed(error), error)
          @report.finish(passed: false, stopped_early: true)
        elsif error.nil?
          @report.finish(passed: true)
        end
      end

      # The outermost test file, or else any file of the tree, that was being loaded.
      def file_that_failed(error)
        frames = Array(error.backtrace).reverse + (error.is_a?(SyntaxError) ? error.message.lines : [])
        files = frames.map { |frame| frame[/\A(.+?\.rb):\d+/, 1] }.compact.map { |path| FakProbe.from_root(path) }
        script = FakProbe.from_root($PROGRAM_NAME) if !RAKE_LOADER && File.file?($PROGRAM_NAME)
        own = files.compact.grep_v(%r{/gems/|\A<})
        own.find { |path| File.basename(path).match?(TEST_FILE) } || own.first || script || ''
      end

      def failed_to_require(error)
        # Unlike minitest, test-unit does not tell us that it is going to run.
        @report ||= Report.begin('test-unit') if defined?(::Test::Unit::AutoRunner)
        @report&.unloaded(file_that_failed(error), error)
      end

      def go_on_after_failed_requires
        main = TOPLEVEL_BINDING.receiver
        main.define_singleton_method(:require) do |path|
          super(path)
        rescue ScriptError, StandardError => error
          is_test_file = caller_locations.find { |frame| frame.path != __FILE__ }.path == $PROGRAM_NAME
          raise unless is_test_file && [path, "#{path}.rb"].any? { |file| File.file?(file) } && Loading.failed_to_require(error)
        end
        # The original would start from this file.
        main.define_singleton_method(:require_relative) do |path|
          from = caller_locations(1, 1).first
          require File.expand_path(path, File.dirname(from.absolute_path || from.path))
        end
      end
    end
  end
end
