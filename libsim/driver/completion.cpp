#include "command.hpp"

namespace driver {
namespace {

struct FlagWords {
  std::string name;
  bool takes_value = false;
  std::string choices;  ///< Separated by spaces. Empty if any value will do.
};

std::vector<FlagWords> flag_words(const Command& command) {
  const po::options_description flags = flags_of(command);
  return map_to_vector(flags.options(), [](const auto& flag) {
    FlagWords words{flag->long_name(), flag->semantic()->min_tokens() > 0, flag->format_parameter()};
    if (words.name == "autoscaler") words.choices = "karpenter|cluster-autoscaler|none";
    if (words.name == "packer")
      words.choices = fmt::format(
          "{}",
          fmt::join(map_to_vector(sim::packing::Registry::built_in().all(), &sim::packing::NamedPacker::name), "|"));
    if (words.choices.find('|') == std::string::npos) words.choices.clear();
    std::ranges::replace(words.choices, '|', ' ');
    return words;
  });
}

/// `fetch` for `catalog fetch`.
std::string_view last_word(const Command& command) { return command.name.substr(command.name.rfind(' ') + 1); }

std::string first_words() {
  std::vector<std::string_view> names = map_to_vector(all_commands(), &Command::name);
  std::erase(names, catalog_fetch_command.name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::string bash_script() {
  std::string cases;
  for (const Command* command : all_commands()) {
    std::string flags;
    for (const FlagWords& flag : flag_words(*command)) {
      flags += " --" + flag.name;
      if (!flag.choices.empty())
        cases += fmt::format("    {0}:--{1}:*{2}) words='{3}' ;;\n", last_word(*command), flag.name,
                             flag.name != "output" ? "" : fmt::format("|{}:-o:*", last_word(*command)), flag.choices);
    }
    cases += fmt::format("    {}:*:-*) words='{}' ;;\n", last_word(*command), flags.substr(1));
  }
  return fmt::format(R"(_provsim() {{
  local words= current=${{COMP_WORDS[COMP_CWORD]}} command=${{COMP_WORDS[1]}}
  [[ $command == catalog && ${{COMP_WORDS[2]}} == fetch ]] && command=fetch
  case $command:${{COMP_WORDS[COMP_CWORD - 1]}}:$current in
{}    catalog:catalog:f*) words=fetch ;;
    completion:completion:*) words='bash zsh fish' ;;
  esac
  ((COMP_CWORD == 1)) && words='{}'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _provsim provsim
)",
                     cases, first_words());
}

std::string fish_script() {
  std::string script = fmt::format("complete -c provsim -n __fish_use_subcommand -f -a '{}'\n", first_words());
  for (const Command* command : all_commands()) {
    for (const FlagWords& flag : flag_words(*command)) {
      script += fmt::format("complete -c provsim -n '__fish_seen_subcommand_from {}' -l {}{}\n", last_word(*command),
                            flag.name,
                            !flag.choices.empty() ? fmt::format(" -x -a '{}'", flag.choices)
                            : flag.takes_value    ? " -r"
                                                  : "");
    }
  }
  return script;
}

ExitStatus run_completion(Call& call) {
  const std::vector<std::string> words = values_of(call.flags, "input");
  const std::string shell = words.size() == 1 ? words.front() : "";
  if (shell != "bash" && shell != "zsh" && shell != "fish") throw po::error("name one shell: bash, zsh or fish");
  if (shell == "zsh") *call.out << "autoload -U +X bashcompinit && bashcompinit\n";
  *call.out << (shell == "fish" ? fish_script() : bash_script());
  return ran;
}

}  // namespace

const Command completion_command{.name = "completion",
                                 .usage = "bash|zsh|fish",
                                 .summary = "A script with which your shell completes commands and flags",
                                 .examples = "completion bash > provsim.bash",
                                 .run = run_completion,
                                 .formats = "text",
                                 .has_common_flags = false};

}  // namespace driver
