# Completes guardrails and guardian, by asking them.
function __guardrails_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l candidates ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path "$current"
    end
end
for program in guardrails guardian
    complete -c $program -e
    complete -c $program -f -a '(__guardrails_complete)'
end
