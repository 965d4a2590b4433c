module FakProbe
  # As much of JSON as the probe needs.
  module JsonText
    TOKEN = /"(?:[^"\\]|\\.)*"|[\[\]{}]|[\w.-]+/
    ESCAPES = { 'b' => "\b", 'f' => "\f", 'n' => "\n", 'r' => "\r", 't' => "\t" }.freeze

    def self.parse(text)
      take(text.scan(TOKEN))
    end

    def self.take(tokens)
      token = tokens.shift
      return unescape(token[1..-2]) if token.start_with?('"')
      return token == 'true' unless ['[', '{'].include?(token)

      items = []
      items << take(tokens) until [']', '}'].include?(tokens.first)
      tokens.shift == ']' ? items : items.each_slice(2).to_h
    end

    def self.unescape(text)
      text.gsub(/\\u(\h{4})|\\(.)/) { $1 ? [$1.hex].pack('U') : ESCAPES.fetch($2, $2) }
    end

    def self.utf8(value)
      value.to_s.dup.force_encoding('UTF-8').scrub
    end

    def self.generate(fields)
      "{#{fields.compact.map { |name, value| "\"#{name}\":#{scalar(value)}" }.join(',')}}"
    end

    def self.scalar(value)
      return value.to_s unless value.is_a?(String)

      "\"#{utf8(value).gsub(/["\\\x00-\x1f]/) { |character| format('\\u%04x', character.ord) }}\""
    end
  end
end
