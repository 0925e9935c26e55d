# The steps of `make nightly`, which docs/items.md describes. The Makefile sets the variables.
#
#   nightly.sh usual STATE CORPUS
#   nightly.sh night STATE LOG MODEL STATE_BEFORE MODEL_BEFORE
#
# A STATE is a folder. Its `usual` holds the hits and the steps so far, on sessions that the model
# had not seen. Its `held.tsv` holds the sessions that were held back, and are yet to be learned.
set -eu
task=$1 state=$2 log=$3
work=$state/work
rm -rf "$work" && mkdir -p "$work"
trap 'rm -rf "$work"' EXIT
SESSIONS='--delimiter tab --plain-text' # as `wv split` writes them

# run_wv FLAGS ARGUMENT...: the flags are read as a shell reads them.
run_wv() {
    flags=$1 && shift
    eval "$WV" '"$@"' "$flags"
}

split_log() {
    run_wv "$TEXT_FLAGS" split "$log" -o "$work/earlier.tsv" --held-out "$work/held.tsv"
}

# score FILE METRIC: the main section's last "metric value covered total", from rows or from JSON.
score() {
    awk -F '\t|"?, "[a-z]+": "?' -v metric="$2" '
        $(NF - 4) == "recommend" { main = "recommend" }
        $(NF - 3) ~ "^" metric "[0-9]*$" { row[$(NF - 4)] = $(NF - 3) " " $(NF - 2) " " $(NF - 1) " " $NF + 0 }
        END { print row[main ? main : "all"] }' "$1"
}

holds() {
    awk "BEGIN { exit !($1) }"
}

# add_to_usual SCORES HITS STEPS
add_to_usual() {
    echo "$(score "$1" hit@) $2 $3" | awk '{ printf "%.0f %.0f\n", $2 * $4 + $5, $4 + $6 }' > "$state/usual"
}

usual() {
    # Text is read as text again, since baskets would train a better recommender than the base is.
    case $TEXT_FLAGS in *--field* | *--delimiter*) ;; *) SESSIONS=--plain-text ;; esac
    if split_log &&
        run_wv "$SESSIONS $TRAIN_FLAGS" train "$work/earlier.tsv" -q -o "$work/trial.safetensors" &&
        run_wv "$SESSIONS $NEXT_FLAGS" eval "$work/trial.safetensors" "$work/held.tsv" --next > "$work/scores"
    then
        add_to_usual "$work/scores" 0 0
    else
        status=$? && test $status = 1 || exit $status
        echo "warning: $log gives no usual hit rate; the nights will" >&2
        echo 0 0 > "$state/usual"
    fi
    : > "$state/held.tsv"
}

# set_aside LEVEL REASON: everything stays as the night before left it.
set_aside() {
    echo "$1: $log is set aside: $2" | tee "$notes.verdict" >&2
    test "$1" = warning || touch "$FAILED"
    cp "$state_before/usual" "$state_before/held.tsv" "$state"
    cp "$before" "$work/model.safetensors"
    mv "$work/model.safetensors" "$model"
    exit 0
}

# Status 1 is a fault of the data. Any other, as of a wrong flag, stops the run.
unusable() {
    test "$1" = 1 || exit "$1"
    set_aside error "see the error above; to try it again, touch it"
}

# check_sane SCORES WHAT: a model does far worse than usual on garbage, and so is a test of it.
check_sane() {
    set -- "$2" $(score "$1" hit@) $(score "$1" ci_high) 0 0
    if holds "100 * $4 < $LEAST_KNOWN * $5"; then
        set_aside error "the model knows $4 of the $5 steps in $1; if that is right, give a lower percentage than LEAST_KNOWN=$LEAST_KNOWN"
    fi
    # Where fewer than ten hits are to be expected, to have none says little.
    if holds "$5 * $rate >= 10 && 100 * $7 < $LEAST_HITS * $rate"; then
        set_aside warning "$2 is $3 on $1, and usually $rate; if that is right, give a lower percentage than LEAST_HITS=$LEAST_HITS"
    fi
}

night() {
    model=$4 state_before=$5 before=$6
    notes=${model%.safetensors} new=$work/model.safetensors
    read -r hits steps < "$state_before/usual"
    rate=$(awk "BEGIN { printf \"%.6f\", $hits / ($steps ? $steps : 1) }")
    rm -f "$notes.scores" "$notes.held-out.scores" "$notes.verdict"

    split_log || unusable $?
    run_wv "$SESSIONS $NEXT_FLAGS" eval "$before" "$work/earlier.tsv" --next --intervals > "$notes.scores" ||
        unusable $?
    check_sane "$notes.scores" "its earlier sessions"

    cat "$state_before/held.tsv" "$work/earlier.tsv" > "$work/lesson.tsv"
    run_wv "$SESSIONS $UPDATE_FLAGS" train "$work/lesson.tsv" --init "$before" -o "$new"

    verdict="it has no latest sessions to test on"
    if grep -q "$(printf '\t')" "$work/held.tsv"; then
        held=$notes.held-out.scores
        run_wv "$SESSIONS $NEXT_FLAGS" eval "$before" "$work/held.tsv" --also "$new" --next --intervals > "$held" ||
            unusable $?
        check_sane "$held" "its latest sessions"
        # Sessions of nothing but repeats have no steps, and so no interval.
        set -- $(score "$held" hit@) $(score "$held" difference) $(score "$held" difference_high) 0 0 0 0 0 0
        # An interval from a few sessions is too narrow, so a loss of a fiftieth is let pass.
        if holds "${10} < -($2 - ($6)) / 50"; then
            set_aside warning "learning it makes $1 clearly worse on its latest sessions; see $held"
        fi
        verdict="$1 on its latest sessions went from $(awk "BEGIN { printf \"%.6f\", $2 - ($6) }") to $2"
    fi
    add_to_usual "$notes.scores" "$hits" "$steps"
    mv "$work/held.tsv" "$state"
    echo "$log is learned: $verdict" | tee "$notes.verdict"
    mv "$new" "$model"
}

"$task" "$@"
