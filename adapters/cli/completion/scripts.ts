// The scripts know no command or flag: they ask the program on each Tab, and so never go out of date.
// Replies hold recorded text, so they are only ever read as lines, never expanded or evaluated.

const BASH = `_agentdiff() {
  local program=agentdiff first=() list word description kind
  if [[ \${1##*/} == rundiff ]]; then first=(rundiff); elif [[ -x $1 && $1 == */* ]]; then program=$1; fi
  COMPREPLY=()
  {
    read -r list
    while IFS=$'\\t' read -r word description; do COMPREPLY+=("$word"); done
  } < <("$program" __complete -- \${first[@]+"\${first[@]}"} "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  case $list in
    files) kind=file ;;
    folders) kind=directory ;;
    programs) kind=command ;;
    *) return 0 ;;
  esac
  # Only names that the shell will quote are offered. Bash 3 has no compopt, and falls back on -o default.
  compopt -o filenames 2>/dev/null || return 0
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -A "$kind" -- "$2")
}
if ((BASH_VERSINFO[0] > 3)); then
  complete -F _agentdiff agentdiff rundiff
else
  complete -o default -F _agentdiff agentdiff rundiff
fi`;

const ZSH = `#compdef agentdiff rundiff
_agentdiff() {
  local -a before lines candidates
  local line found=1
  before=("\${(@)words[2,CURRENT-1]}")
  [[ $service == rundiff ]] && before=(rundiff "\${before[@]}")
  compset -P 1 '--*=' && before+=("\${IPREFIX%=}")
  lines=("\${(@f)$(agentdiff __complete -- "\${before[@]}" "$PREFIX" 2>/dev/null)}")
  for line in "\${(@)lines[2,-1]}"; do
    line=\${line%$'\\t'}
    candidates+=("\${line/$'\\t'/:}")
  done
  _describe -V value candidates && found=0
  case $lines[1] in
    files) _files && found=0 ;;
    folders) _files -/ && found=0 ;;
    programs) _command_names -e && found=0 ;;
  esac
  return found
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _agentdiff "$@"; else compdef _agentdiff agentdiff rundiff; fi`;

const FISH = `function __agentdiff_complete
    set -l before $argv (commandline -opc)[2..]
    set -l current (commandline -ct)
    set -l flag ""
    if set -l parts (string match -r -- '^(--[^=]+)=(.*)' "$current")
        set -a before $parts[2]
        set flag "$parts[2]="
        set current $parts[3]
    end
    set -l lines (agentdiff __complete -- $before "$current" 2>/dev/null)
    switch "$lines[1]"
        case files
            set -a lines (__fish_complete_path "$current")
        case folders
            set -a lines (__fish_complete_path "$current" | string match -r -- '.*/(?:\\t.*)?$')
        case programs
            set -a lines (complete -C "$current")
    end
    string join -- \\n "$flag"$lines[2..]
end
complete -c agentdiff -f -k -a '(__agentdiff_complete)'
complete -c rundiff -f -k -a '(__agentdiff_complete rundiff)'`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };
