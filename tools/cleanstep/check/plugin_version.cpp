#include "tools/cleanstep/check/plugin_version.h"

#include <gelf.h>

#include <cstring>
#include <memory>
#include <string>

namespace cleanstep::rules {
namespace {

std::optional<uint32_t> read_value(Elf* elf, const GElf_Sym& symbol) {
    Elf_Scn* const home = elf_getscn(elf, symbol.st_shndx);
    GElf_Shdr header{};
    const Elf_Data* const data =
        gelf_getshdr(home, &header) != nullptr ? elf_rawdata(home, nullptr) : nullptr;
    const size_t offset = symbol.st_value - header.sh_addr;
    uint32_t value = 0;
    if (data == nullptr || data->d_buf == nullptr || offset > data->d_size ||
        data->d_size - offset < sizeof value)
        return std::nullopt;
    std::memcpy(&value, static_cast<const char*>(data->d_buf) + offset, sizeof value);
    return value;
}

}  // namespace

std::optional<uint32_t> parse_plugin_version(std::string_view bytes) {
    std::string image(bytes);
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()), elf_end);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol) != nullptr; ++index) {
            const char* const name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
            if (name != nullptr && std::strcmp(name, "plugin_version") == 0)
                return read_value(elf.get(), symbol);
        }
    }
    return std::nullopt;
}

}  // namespace cleanstep::rules
