# Every Ruby that a check starts loads this file. It requires no library, since that could settle a gem's version
# before Bundler does. It watches the runners with TracePoint, which leaves no frame in their backtraces.
if ENV['FAK_REPORTS'] && RUBY_ENGINE == 'ruby' && (RUBY_VERSION.split('.').map(&:to_i) <=> [2, 6]) >= 0
  %w[json_text report loading rspec_probe minitest_probe test_unit_probe].each do |name|
    require_relative "fak_probe/#{name}"
  end

  module FakProbe
    MODULE_NAME = Module.instance_method(:name)
    waiting = {
      'RSpec::Core::Runner' => RSpecProbe,
      'Minitest' => MinitestProbe,
      'Test::Unit::UI::TestRunnerMediator' => TestUnitProbe
    }

    TracePoint.new(:end) do |trace|
      name = MODULE_NAME.bind(trace.self).call
      waiting.delete(name) if waiting[name]&.attach(trace.self)
    end.enable

    Loading.watch
    # `ruby -rminitest/autorun` comes before RUBYOPT.
    if defined?(::Minitest) && MinitestProbe.attach(::Minitest)
      waiting.delete('Minitest')
      Loading.autorun
    end
  end
end
