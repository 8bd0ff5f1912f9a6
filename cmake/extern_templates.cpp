#include "cmake/extern_templates.hpp"

#if FMT_VERSION / 10000 == 9
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
