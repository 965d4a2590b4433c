module FakProbe
  OPTIONS = JsonText.parse(File.read(File.join(__dir__, '../../options.json'), encoding: 'UTF-8'))
  ROOT = File.realpath(OPTIONS['root'])
  KEEP_GOING = OPTIONS['keepGoing']
  ONLY = OPTIONS['only']
  DIRECTORY = Dir.pwd

  # Calls the block at each call of the method, or each return from it. After an exception the return value is nil.
  def self.on(event, method, &block)
    TracePoint.new(event) do |trace|
      block.call(trace)
    rescue StandardError => error
      Report.current&.cut_short("The tests could not be read: #{error.message}")
    end.enable(target: method)
  end

  def self.arguments(trace)
    trace.parameters.map { |_, name| trace.binding.local_variable_get(name) }
  end

  # To point at a NameError, Ruby 3.1 parses the file again, and would repeat its warnings.
  def self.message_of(error)
    verbose = $VERBOSE
    $VERBOSE = nil if verbose
    error.message
  ensure
    $VERBOSE = verbose if verbose
  end

  # Nil for a file outside the tree.
  def self.from_root(path)
    path = JsonText.utf8(File.expand_path(path, DIRECTORY))
    root = "#{JsonText.utf8(ROOT)}/"
    path.delete_prefix(root) if path.start_with?(root)
  end

  # A test's name, less what differs from one run to the next.
  def self.stable(name)
    JsonText.utf8(name).gsub(JsonText.utf8(ROOT), '.').gsub(/(?<=:)0x\h{8,}/, '0x').gsub(TEMPORARY, '<tmp>')
  end
  TEMPORARY = %r{(?<![\w.])#{Regexp.union([ENV['TMPDIR'], '/tmp'].compact.map { |path| path.chomp('/') })}/[\w.-]+}

  def self.wanted?(file, name)
    return true unless ONLY

    ONLY.any? do |one|
      one.fetch('name', name) == name && (['', file].include?(one['file']) || file.start_with?("#{one['file']}/"))
    end
  end

  # The file and the line of each frame that lies in the tree, the innermost first.
  def self.places_in(backtrace)
    frames = Array(backtrace).map { |frame| JsonText.utf8(frame).match(/\A(.+?):(\d+)/) }.compact
    frames.map { |frame| [from_root(frame[1]), frame[2].to_i] }.select(&:first)
  end

  def self.line_in(file, backtrace)
    places_in(backtrace).assoc(file)&.last
  end

  def self.raised_in(backtrace)
    places_in(backtrace).dig(0, 0)
  end

  def self.command_line
    return File.binread('/proc/self/cmdline').split("\0", -1)[0..-2] if File.exist?('/proc/self/cmdline')

    return [] unless defined?(RbConfig) && File.file?($PROGRAM_NAME)

    [RbConfig.ruby, *$LOAD_PATH.map { |path| "-I#{path}" }, $PROGRAM_NAME, *ARGV]
  end

  # Writes the events of one run of a test runner.
  class Report
    COMMAND = FakProbe.command_line
    AGAIN = [DIRECTORY, *COMMAND, '', *ENV.map { |name, value| "#{name.b}=#{value.b}" }].map(&:b)

    class << self
      attr_accessor :current, :last

      # Nil for a runner that a test has started.
      def begin(runner)
        return if current || !File.directory?(ENV['FAK_REPORTS'].to_s)

        self.current = new(runner)
      end
    end

    attr_reader :unloaded_files

    def initialize(runner)
      @runner = runner
      @pid = Process.pid
      @failed = @troubled = false
      @unloaded_files = []
      @variables = ENV.to_h.slice('FAK_REPORTS', 'RUBYOPT')
      path = File.join(ENV.delete('FAK_REPORTS'), "ruby-#{@pid}-#{Random.urandom(8).unpack1('H*')}")
      # Tests start programs with this copy of the variables.
      original = defined?(::Bundler::ORIGINAL_ENV) ? ::Bundler::ORIGINAL_ENV : {}
      original.delete('FAK_REPORTS') unless original.frozen?
      options = ENV['RUBYOPT'].to_s.split.grep_v(/fak_probe/)
      ENV['RUBYOPT'] = options.empty? ? nil : options.join(' ')
      # It stays open, since tests may mock File.
      @file = File.open("#{path}.events", 'ab')
      @file.sync = true
      File.binwrite("#{path}.again", AGAIN.map { |field| "#{field}\0" }.join) unless Report.last || COMMAND.empty?
      Report.last = self
      event('started', runner: runner)
    end

    # While test files load, the runner's name is a guess.
    def rename(runner)
      events = File.binread(@file.path).sub(@runner, runner)
      @file.truncate(0)
      @file.write(events)
      @runner = runner
    end

    def event(name, **fields)
      # A process that a test has forked is not the runner.
      return unless Process.pid == @pid

      fields[:message] &&= JsonText.utf8(fields[:message]).gsub(/\e\[[\d;]*m/, '').strip.lines.first(8).join[0, 800]
      @file.write("#{JsonText.generate(event: name, **fields)}\n")
    end

    def test(**result)
      @failed ||= result[:status] == 'failed'
      event('test', **result)
    end

    def unloaded(file, error)
      @failed = true
      @unloaded_files << file
      event('unloaded', file: file, message: "#{error.class}: #{FakProbe.message_of(error)}")
    end

    def cut_short(message = "#{@runner} ended before its report did.")
      @troubled = true
      event('cut_short', message: message)
    end

    def other_failure(message)
      @troubled = true
      event('other_failure', message: message)
    end

    def failed?
      @failed
    end

    # Whether the options ask for exit code 0, whatever the runner thinks of its tests.
    def excused?
      !@troubled && (@failed ? KEEP_GOING : ONLY)
    end

    def finish(passed:, stopped_early: false)
      other_failure("#{@runner} failed for another reason than a failed test.") unless passed || @failed || @troubled
      @passed = passed
      event('ended', stoppedEarly: stopped_early)
      return unless Process.pid == @pid

      # A script may start another runner after this one.
      ENV.update(@variables)
      Report.current = nil
    end

    # An at_exit hook, such as SimpleCov's, may fail a process whose runner has passed.
    def process_ends(error)
      return if Report.current || !@passed || error.nil? || (error.is_a?(SystemExit) && error.success?)

      reason = error.is_a?(SystemExit) ? "exit code #{error.status}" : error.message
      other_failure("After #{@runner} had ended, an exit hook failed with #{reason}.")
    end

    self.current = self.last = nil
    # This hook is the first to be registered, so it runs last.
    at_exit { Report.last&.process_ends($!) }
  end
end
