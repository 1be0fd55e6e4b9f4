// The Python package's module that makes tuples of the driver's batches. It gives the values that
// pyarrow would, without an object of pyarrow's for each. It keeps to Python's stable ABI.
#define Py_LIMITED_API 0x030a0000  // NOLINT(readability-identifier-naming): the name is Python's
#include <Python.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/arrow_abi.hpp>

namespace {

/// Python's own exception has been set.
struct python_failure {};

struct reference_release {
  void operator()(PyObject* object) const noexcept { Py_DECREF(object); }
};
using owned_object = std::unique_ptr<PyObject, reference_release>;

owned_object own(PyObject* made) {
  if (made == nullptr) throw python_failure{};
  return owned_object{made};
}

[[noreturn]] void raise_error(PyObject* kind, const std::string& message) {
  PyErr_SetString(kind, message.c_str());
  throw python_failure{};
}

/// The places of the objects that the package passes in.
enum class helper : Py_ssize_t { date, time, datetime, utc, decimal, uuid };

template <class T>
T element_of(const void* buffer, std::int64_t index) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * std::int64_t{sizeof value},
              sizeof value);
  return value;
}

bool bit_of(const void* buffer, std::int64_t index) noexcept {
  return (element_of<std::uint8_t>(buffer, index / 8) >> (index % 8) & 1) != 0;
}

// The classes of `datetime` are made fastest from their pickled state, whose form is fixed.
char* put_state(std::int64_t number, int size, char* out) noexcept {
  while (size-- > 0) *out++ = static_cast<char>(number >> (8 * size));
  return out;
}

char* put_date_state(std::int64_t days, char* out) {
  constexpr std::int64_t first_day = -719'162;
  constexpr std::int64_t last_day = 2'932'896;
  if (days < first_day || days > last_day)
    raise_error(PyExc_OverflowError,
                "Python has only the years 1 to 9999: select the value as text");
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
  out = put_state(static_cast<int>(date.year()), 2, out);
  return put_state(static_cast<unsigned>(date.month()) * 256 + static_cast<unsigned>(date.day()), 2,
                   out);
}

char* put_time_state(std::int64_t microseconds, char* out) noexcept {
  const std::int64_t seconds = microseconds / 1'000'000;
  out = put_state(seconds / 3600 << 16 | seconds / 60 % 60 << 8 | seconds % 60, 3, out);
  return put_state(microseconds % 1'000'000, 3, out);
}

// Gives the digits of a little-endian two's complement number, after any minus sign.
std::string digits_of(const char* bytes, std::size_t size) {
  constexpr std::uint64_t billion = 1'000'000'000;
  std::array<std::uint32_t, 8> words{};
  std::memcpy(words.data(), bytes, size);
  std::size_t used = size / 4;
  const bool is_negative = words[used - 1] >> 31 != 0;
  for (std::size_t at = 0, carry = 1; is_negative && at < used; ++at) {
    words[at] = ~words[at] + static_cast<std::uint32_t>(carry);
    carry = carry != 0 && words[at] == 0 ? 1 : 0;
  }
  std::string digits;
  do {
    while (used > 0 && words[used - 1] == 0) --used;
    std::uint64_t rest = 0;
    for (std::size_t at = used; at-- > 0; rest %= billion) {
      rest = rest << 32 | words[at];
      words[at] = static_cast<std::uint32_t>(rest / billion);
    }
    while (used > 0 && words[used - 1] == 0) --used;
    for (int count = 0; count < 9 && (count == 0 || rest != 0 || used != 0); ++count, rest /= 10)
      digits += static_cast<char>('0' + rest % 10);
  } while (used != 0);
  if (is_negative) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

/// One array of a batch. It borrows the array and the helpers.
class python_column {
 public:
  python_column(const ArrowSchema& schema, const ArrowArray& array, PyObject* helpers)
      : array_(&array), helpers_(helpers), format_(schema.format), name_(schema.name) {
    for (std::int64_t at = 0; at < schema.n_children; ++at)
      children_.emplace_back(*schema.children[at], *array.children[at], helpers);
    if (format_.starts_with("+w:")) std::from_chars(&format_[3], format_.end(), size_);
    if (!format_.starts_with("d:")) return;
    size_ = format_.ends_with(",256") ? 32 : 16;
    const std::string_view scale = format_.substr(format_.find(',') + 1);
    exponent_.append("E-").append(scale.substr(0, scale.find(',')));
  }

  owned_object value(std::int64_t row) const {
    const std::int64_t at = array_->offset + row;
    const bool is_null =
        format_ == "n" || (array_->null_count != 0 && array_->buffers[0] != nullptr &&
                           !bit_of(array_->buffers[0], at));
    if (is_null) return own(Py_NewRef(Py_None));
    if (format_.size() == 1) return own(scalar(at));
    if (format_[0] == 't') return moment(at);
    if (format_[0] == 'd') return decimal(at);
    if (format_ == "w:16") return call(helper::uuid, bytes_of(data(1) + 16 * at, 16));
    if (format_ == "+s") return dictionary(at);
    if (format_ == "+l") return list(number<std::int32_t>(at), number<std::int32_t>(at + 1));
    if (format_.starts_with("+w:")) return list(at * size_, (at + 1) * size_);
    refuse();
  }

  /// For the batch itself.
  owned_object tuple(std::int64_t row) const {
    owned_object made = own(PyTuple_New(std::ssize(children_)));
    Py_ssize_t place = 0;
    for (const python_column& each : children_)
      PyTuple_SetItem(made.get(), place++, each.value(array_->offset + row).release());
    return made;
  }

 private:
  const char* data(int buffer) const noexcept {
    const void* const start = array_->buffers[buffer];
    return start != nullptr ? static_cast<const char*>(start) : "";
  }
  template <class T>
  T number(std::int64_t at) const noexcept {
    return element_of<T>(data(1), at);
  }

  [[noreturn]] void refuse() const {
    raise_error(PyExc_NotImplementedError,
                std::string{"no tuples of Arrow's type "}.append(format_));
  }

  static owned_object bytes_of(const char* start, std::int64_t size) {
    return own(PyBytes_FromStringAndSize(start, size));
  }

  PyObject* find(helper wanted) const {
    return PyTuple_GetItem(helpers_, static_cast<Py_ssize_t>(wanted));
  }
  owned_object call(helper maker, const owned_object& argument, PyObject* second = nullptr) const {
    return own(PyObject_CallFunctionObjArgs(find(maker), argument.get(), second, nullptr));
  }

  PyObject* scalar(std::int64_t at) const {
    switch (format_[0]) {
      case 'b':
        return PyBool_FromLong(bit_of(data(1), at) ? 1 : 0);
      case 's':
        return PyLong_FromLong(number<std::int16_t>(at));
      case 'i':
        return PyLong_FromLong(number<std::int32_t>(at));
      case 'I':
        return PyLong_FromUnsignedLong(number<std::uint32_t>(at));
      case 'l':
        return PyLong_FromLongLong(number<std::int64_t>(at));
      case 'f':
        return PyFloat_FromDouble(number<float>(at));
      case 'g':
        return PyFloat_FromDouble(number<double>(at));
      case 'u':
      case 'z': {
        const char* const start = data(2) + number<std::int32_t>(at);
        const Py_ssize_t size = number<std::int32_t>(at + 1) - number<std::int32_t>(at);
        return format_[0] == 'u' ? PyUnicode_FromStringAndSize(start, size)
                                 : PyBytes_FromStringAndSize(start, size);
      }
      default:
        refuse();
    }
  }

  owned_object moment(std::int64_t at) const {
    constexpr std::int64_t day = 86'400'000'000;
    std::array<char, 10> state{};
    char* const start = state.data();
    const auto up_to = [&](const char* end) { return bytes_of(start, end - start); };
    if (format_ == "tdD")
      return call(helper::date, up_to(put_date_state(number<std::int32_t>(at), start)));
    const auto count = number<std::int64_t>(at);
    if (format_ == "ttu") return call(helper::time, up_to(put_time_state(count, start)));
    if (!format_.starts_with("tsu:")) refuse();
    const std::int64_t days = count / day - (count % day < 0 ? 1 : 0);
    char* const time = put_date_state(days, start);
    return call(helper::datetime, up_to(put_time_state(count - days * day, time)),
                format_ == "tsu:" ? nullptr : find(helper::utc));
  }

  owned_object decimal(std::int64_t at) const {
    std::string text = digits_of(data(1) + size_ * at, static_cast<std::size_t>(size_));
    text += exponent_;
    return call(helper::decimal, own(PyUnicode_FromStringAndSize(text.data(), std::ssize(text))));
  }

  owned_object list(std::int64_t first, std::int64_t end) const {
    owned_object made = own(PyList_New(end - first));
    for (std::int64_t at = first; at < end; ++at)
      PyList_SetItem(made.get(), at - first, children_[0].value(at).release());
    return made;
  }

  owned_object dictionary(std::int64_t at) const {
    owned_object made = own(PyDict_New());
    for (const python_column& each : children_) {
      if (PyDict_SetItemString(made.get(), each.name_, each.value(at).get()) != 0)
        throw python_failure{};
    }
    return made;
  }

  const ArrowArray* array_;
  PyObject* helpers_;
  std::string_view format_;
  const char* name_;
  /// The bytes of a decimal, or the elements of a list of fixed size.
  std::int64_t size_ = 0;
  std::string exponent_;
  std::vector<python_column> children_;
};

PyObject* make_tuples(PyObject* /*module*/, PyObject* arguments) try {
  PyObject* schema_capsule = nullptr;
  PyObject* array_capsule = nullptr;
  PyObject* helpers = nullptr;
  Py_ssize_t first = 0;
  Py_ssize_t count = 0;
  if (PyArg_ParseTuple(arguments, "(OO)nnO!", &schema_capsule, &array_capsule, &first, &count,
                       &PyTuple_Type, &helpers) == 0) {
    return nullptr;
  }
  const auto* schema =
      static_cast<const ArrowSchema*>(PyCapsule_GetPointer(schema_capsule, "arrow_schema"));
  const auto* array =
      static_cast<const ArrowArray*>(PyCapsule_GetPointer(array_capsule, "arrow_array"));
  if (schema == nullptr || array == nullptr) return nullptr;
  if (first < 0 || count < 0 || count > array->length - first)
    raise_error(PyExc_IndexError, "the batch has no such rows");
  const python_column batch{*schema, *array, helpers};
  owned_object rows = own(PyList_New(count));
  for (Py_ssize_t at = 0; at < count; ++at)
    PyList_SetItem(rows.get(), at, batch.tuple(first + at).release());
  return rows.release();
} catch (const python_failure&) {
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

template <class Structure>
void free_capsule(PyObject* capsule) noexcept {
  const std::unique_ptr<Structure> held{
      static_cast<Structure*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)))};
  if (held->release != nullptr) held->release(held.get());
}

// Gives an empty structure in a capsule of Arrow's, which then owns it.
template <class Structure>
std::pair<owned_object, Structure*> make_capsule(const char* name) {
  auto held = std::make_unique<Structure>();
  owned_object capsule = own(PyCapsule_New(held.get(), name, free_capsule<Structure>));
  return {std::move(capsule), held.release()};
}

ArrowArrayStream& stream_at(PyObject* address) {
  auto* const stream = static_cast<ArrowArrayStream*>(PyLong_AsVoidPtr(address));
  if (stream == nullptr || stream->release == nullptr)
    raise_error(PyExc_ValueError, "there is no stream at that address");
  return *stream;
}

// Gives the capsules of the next batch and its length, which is -1 at the end, or None if the
// stream has failed.
PyObject* next_batch(PyObject* /*module*/, PyObject* address) try {
  ArrowArrayStream& stream = stream_at(address);
  const auto [schema_capsule, schema] = make_capsule<ArrowSchema>("arrow_schema");
  const auto [array_capsule, array] = make_capsule<ArrowArray>("arrow_array");
  PyThreadState* const thread = PyEval_SaveThread();
  const bool has_failed =
      stream.get_next(&stream, array) != 0 || stream.get_schema(&stream, schema) != 0;
  PyEval_RestoreThread(thread);
  if (has_failed) return Py_NewRef(Py_None);
  const long long length = array->release != nullptr ? array->length : -1;
  return Py_BuildValue("(OO)L", schema_capsule.get(), array_capsule.get(), length);
} catch (const python_failure&) {
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* release_stream(PyObject* /*module*/, PyObject* address) try {
  ArrowArrayStream& stream = stream_at(address);
  PyThreadState* const thread = PyEval_SaveThread();
  stream.release(&stream);
  PyEval_RestoreThread(thread);
  return Py_NewRef(Py_None);
} catch (const python_failure&) {
  return nullptr;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier): Python fixes the name
PyMODINIT_FUNC PyInit__tuples() {
  static std::array<PyMethodDef, 4> methods{{{"make_tuples", make_tuples, METH_VARARGS, nullptr},
                                             {"next_batch", next_batch, METH_O, nullptr},
                                             {"release_stream", release_stream, METH_O, nullptr}}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT,
                                "_tuples",
                                nullptr,
                                0,
                                methods.data(),
                                nullptr,
                                nullptr,
                                nullptr,
                                nullptr};
  return PyModuleDef_Init(&definition);
}
