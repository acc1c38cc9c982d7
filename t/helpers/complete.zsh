# zsh complete.zsh DIRECTORY LINE...: for each line, the words that a real zsh makes of it when
# it inserts every completion that the functions in DIRECTORY offer.

zmodload zsh/zpty
cat >setup.zsh <<END
fpath=(${(q)1} \$fpath)
autoload -U compinit && compinit -uD
insert_all() { _main_complete; compstate[insert]=all; compstate[list]= }
zle -C insert-all complete-word insert_all
report() { zle insert-all; print -r -- \${BUFFER% } >>completed; BUFFER= }
zle -N report
bindkey '^I' report
print ready\$((1 + 1))
END
shift

: >completed
zpty shell TERM=dumb zsh -fi
zpty -w shell 'source setup.zsh'
zpty -r shell _ignored '*ready2*'
zpty -w shell "${(pj:\t:)@}"$'\t''exit'
zpty -r shell >/dev/null
cat completed
