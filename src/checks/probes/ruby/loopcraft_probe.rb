# Loaded into every Ruby process of a check. It waits for RSpec or minitest, and writes their results as JSON.
module LoopCraftProbe
  REPORTS = ENV["LOOPCRAFT_REPORTS"]
  TESTS = []

  class << self
    def start(runner)
      # A runner that the tests start must not report.
      ENV.delete("LOOPCRAFT_REPORTS")
      @file = File.join(REPORTS, "ruby-#{Process.pid}.json")
      File.write(@file, %({"unfinished": "#{runner}"}))
    end

    def add(file, names, status, message = nil)
      test = { file: file && File.expand_path(file), name: names.join(" > "), status: status, message: message }
      TESTS << test.compact.transform_values { |text| text.dup.force_encoding("UTF-8").scrub }
    end

    def finish
      # Not earlier, since Bundler may want another version of this gem.
      require "json"
      File.write(@file, JSON.generate(tests: TESTS)) if @file
    end
  end

  module ForRSpec
    STATUSES = { passed: "passed", failed: "failed", pending: "skipped" }.freeze

    def initialize(*)
      super
      LoopCraftProbe.start("RSpec")
    end

    def example_finished(example)
      result = example.execution_result
      names = example.example_group.parent_groups.reverse.map(&:description) + [example.description]
      message = result.exception && "#{result.exception.class}: #{result.exception.message}"
      LoopCraftProbe.add(example.metadata[:rerun_file_path], names, STATUSES.fetch(result.status, "failed"), message)
      super
    end

    # An old failure would hide every later test.
    def fail_fast_limit_met?
      false
    end

    def notify_non_example_exception(error, context)
      LoopCraftProbe.add(nil, ["(outside any test)"], "failed", "#{context}\n#{error.class}: #{error.message}")
      super
    end

    def finish
      # This also runs when a test calls `exit`.
      LoopCraftProbe.finish unless $!.is_a?(SystemExit)
      super
    end
  end

  module ForMinitest
    def start
      LoopCraftProbe.start("minitest")
      super
    end

    def record(result)
      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      # A spec's tests are numbered, and the numbers change when one is added.
      names = [result.klass, result.name.sub(/\Atest_\d{4}_/, "")]
      file, = result.source_location
      LoopCraftProbe.add(file == "unknown" ? nil : file, names, status, result.failures.map(&:message).join("\n"))
      super
    end

    def report
      LoopCraftProbe.finish
      super
    end
  end

  module ForRails
    # An old failure would hide every later test.
    def fail_fast?
      false
    end
  end

  HOOKS = {
    "RSpec::Core::Reporter" => ForRSpec,
    "Minitest::CompositeReporter" => ForMinitest,
    "Rails::TestUnitReporter" => ForRails
  }.freeze
  NAME = Module.instance_method(:name)

  if REPORTS && File.directory?(REPORTS)
    TracePoint.new(:end) do |point|
      hook = HOOKS[NAME.bind(point.self).call]
      point.self.prepend(hook) if hook
    end.enable
  end
end
