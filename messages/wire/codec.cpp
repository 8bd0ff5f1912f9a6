#include "messages/wire/codec.hpp"

#include "messages/format.hpp"

#include <algorithm>

namespace regent::wire {
namespace {

constexpr std::uint32_t varint_more = 0x80;
constexpr std::uint32_t varint_bits = 7;

Error check_version(const Api& api, Version version) {
  if (api.versions.contains(version)) {
    return {};
  }
  return failure(ErrorCode::UnsupportedVersion, "{} v{} is not supported, only v{} to v{}",
                 api.name, version, api.versions.min, api.versions.max);
}

} // namespace

Writer::Writer(Bytes& out, const Api& api, Version version)
    : out_(&out), name_(api.name), version_(version), flexible_(api.flexible.contains(version)),
      error_(check_version(api, version)) {}

void Writer::write(const std::string& text) {
  if (text.size() > max_string_bytes) {
    fail(
        fmt::format("a string of {} bytes is over the limit of {}", text.size(), max_string_bytes));
    return;
  }
  write_length(text.size(), Width::Short);
  out_->append(text);
}

void Writer::write(Blob<const Bytes> blob) {
  write_length(blob.bytes.size(), Width::Long);
  out_->append(blob.bytes);
}

void Writer::write(std::chrono::milliseconds duration) {
  using Range = std::numeric_limits<std::int32_t>;
  write(static_cast<std::int32_t>(
      std::clamp<std::int64_t>(duration.count(), Range::min(), Range::max())));
}

void Writer::write(const TopicId& id) {
  out_->append(id.bytes.begin(), id.bytes.end());
}

void Writer::write_length(std::optional<std::size_t> length, Width width) {
  const std::int32_t number = length ? static_cast<std::int32_t>(*length) : -1;
  if (flexible_) {
    std::uint32_t bits = static_cast<std::uint32_t>(number) + 1;
    for (; bits >= varint_more; bits >>= varint_bits) {
      out_->push_back(static_cast<char>(bits | varint_more));
    }
    out_->push_back(static_cast<char>(bits));
  } else if (width == Width::Short) {
    write(static_cast<std::int16_t>(number));
  } else {
    write(number);
  }
}

void Writer::fail(std::string_view cause) {
  if (!error_) {
    error_ = failure(ErrorCode::InvalidRequest, "cannot encode {} v{}: {}", name_, version_, cause);
  }
}

Reader::Reader(std::string_view in, const Api& api, Version version)
    : rest_(in), size_(in.size()), name_(api.name), version_(version),
      flexible_(api.flexible.contains(version)), error_(check_version(api, version)) {}

void Reader::skip_tagged_fields() {
  if (!flexible_) {
    return;
  }
  for (std::uint32_t left = read_varint(); left > 0 && !error_; --left) {
    read_varint(); // The tag.
    take(read_varint());
  }
}

void Reader::read(std::string& text) {
  read_content(text, read_length(Width::Short, false).value_or(0));
}

void Reader::read(Blob<Bytes> blob) {
  blob.bytes = take(read_length(Width::Long, false).value_or(0));
}

void Reader::read(std::chrono::milliseconds& duration) {
  duration = std::chrono::milliseconds(next<std::int32_t>());
}

void Reader::read(TimeOfDay& time) {
  time = TimeOfDay(std::chrono::milliseconds(next<std::int64_t>()));
}

void Reader::read(TopicId& id) {
  std::ranges::copy(take(id.bytes.size()), id.bytes.begin());
}

void Reader::read_content(std::string& text, std::size_t length) {
  if (length > max_string_bytes) {
    fail(fmt::format("a string of {} bytes is over the limit of {}", length, max_string_bytes));
  }
  text = take(length);
}

std::optional<std::size_t> Reader::read_length(Width width, bool nullable) {
  std::int64_t length = 0;
  if (flexible_) {
    length = std::int64_t{read_varint()} - 1;
  } else {
    length = width == Width::Short ? next<std::int16_t>() : next<std::int32_t>();
  }

  if (length < -1 || std::cmp_greater(length, rest_.size())) {
    fail(fmt::format("a length is {}, with {} bytes left", length, rest_.size()));
  } else if (length == -1 && !nullable) {
    fail("a field is null that cannot be");
  }
  if (error_ || length == -1) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(length);
}

std::uint32_t Reader::read_varint() {
  std::uint64_t value = 0;
  for (std::uint32_t shift = 0; shift < 32; shift += varint_bits) {
    const auto byte = next<std::uint8_t>();
    value |= std::uint64_t{byte % varint_more} << shift;
    if (byte < varint_more && std::in_range<std::uint32_t>(value)) {
      return static_cast<std::uint32_t>(value);
    }
  }
  fail("a varint is wider than 32 bits");
  return 0;
}

std::string_view Reader::take(std::size_t count) {
  if (count > rest_.size()) {
    fail("it ends in the middle of a field");
  }
  if (error_) {
    return {};
  }
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

void Reader::admit(std::size_t count, bool are_rows) {
  rows_ += are_rows ? count : 0;
  if (count > max_array_count) {
    fail(fmt::format("an array of {} is over the limit of {}", count, max_array_count));
  } else if (rows_ > max_message_rows) {
    fail(fmt::format("it is over the limit of {} rows", max_message_rows));
  }
}

void Reader::admit_topic(std::size_t name_bytes, std::size_t partitions) {
  flattened_bytes_ += (flattened_partition_bytes + name_bytes) * partitions;
  if (flattened_bytes_ > max_flattened_bytes) {
    fail(fmt::format("its partitions with their names are over the limit of {} bytes",
                     max_flattened_bytes));
  }
}

void Reader::fail(std::string_view cause) {
  if (!error_) {
    error_ = failure(ErrorCode::InvalidRequest, "malformed {} v{} at byte {} of {}: {}", name_,
                     version_, size_ - rest_.size(), size_, cause);
  }
}

} // namespace regent::wire
