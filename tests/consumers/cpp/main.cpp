#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <iomanip>
#include <ios>
#include <iostream>
#include <memory>
#include <posenc/common.h>
#include <posenc/config.h>
#include <posenc/rope.h>
#include <stdexcept>
#include <vector>

namespace {

constexpr int tokens = 8, prefill = 5, heads = 2, dim = 64, width = heads * dim;

template <typename Function, typename... Arguments>
void check(Function function, Arguments... arguments) {
    posenc_error error;
    if (function(arguments..., &error) != POSENC_OK) {
        throw std::runtime_error(error.message);
    }
}

template <typename Handle> using Owner = std::unique_ptr<Handle, void (*)(Handle *)>;

Owner<posenc_rope> load_rope(const char *path) {
    posenc_config *config = nullptr;
    check(posenc_config_load, path, &config);
    const Owner<posenc_config> owner(config, posenc_config_destroy);
    posenc_rope_options options{};
    options.size = sizeof options;
    check(posenc_config_rope_options, config, 0, &options);
    posenc_rope *rope = nullptr;
    check(posenc_rope_create, &options, &rope);
    return {rope, posenc_rope_destroy};
}

} // namespace

int main(int argc, char **argv) try {
    std::vector<float> q(tokens * width);
    for (std::size_t i = 0; i < q.size(); i++) {
        q[i] = (static_cast<float>(i % width) - 50) / 16;
    }

    const auto rope = load_rope(argv[argc - 1]);
    const auto rotate = [&](int first, int count) {
        const auto view =
            posenc_tensor_bshd(q.data() + first * width, POSENC_F32, 1, count, heads, dim);
        check(posenc_rope_apply, rope.get(), &view, &view, first);
    };
    rotate(0, prefill);
    for (int token = prefill; token < tokens; token++) {
        rotate(token, 1);
    }

    std::cout << std::hex << std::setfill('0');
    for (std::size_t i = 0; i < q.size(); i++) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, &q[i], sizeof bits);
        std::cout << std::setw(8) << bits << ((i + 1) % width ? "" : "\n");
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
