# The steps of `make nightly`, which docs/items.md describes. The Makefile sets the variables.
#
#   nightly.sh usual STATE CORPUS
#   nightly.sh night STATE LOG MODEL STATE_BEFORE MODEL_BEFORE
#
# A STATE is a folder. Its `usual.txt` has a line for the corpus and each night so far: the hit rate
# on sessions that the model had not seen, and the share of copies of the commonest session.
# Its `held.tsv` holds the sessions that were held back, and are yet to be learned.
set -eu
task=$1 state=$2 log=$3
work=$state/work
rm -rf "$work" && mkdir -p "$work"
trap 'rm -rf "$work"' EXIT
SESSIONS='--delimiter tab --no-header' # as `wv split` writes them

# run_wv FLAGS ARGUMENT...: the flags are read as a shell reads them.
run_wv() {
    flags=$1 && shift
    eval "$WV" '"$@"' "$flags" --quiet
}

# split_log FLAGS LOG
split_log() {
    run_wv "$1" split "$2" -o "$work/earlier.tsv" --held-out "$work/held.tsv"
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

sessions() {
    sed '/^# no header$/d' "$work/earlier.tsv" "$work/held.tsv"
}

# add_to_usual SCORES: the rate of a few steps is mostly chance.
add_to_usual() {
    copies=$(sessions | awk '/\t/ && seen[$0]++ > most { most++ } END { print most / (NR ? NR : 1) }')
    score "$1" hit@ | awk -v copies="$copies" '$4 >= 20 { print $2, copies }' >> "$state/usual.txt"
}

# median COLUMN: of two, the lower. So no one night, however large, raises the bar for the next.
median() {
    awk -v column="$1" '{ printf "%.6f\n", $column }' "$state_before/usual.txt" | LC_ALL=C sort -n |
        awk '{ sorted[NR] = $1 } END { print NR ? sorted[int((NR + 1) / 2)] : 0 }'
}

usual() {
    # Text is read as text again, since baskets would train a better recommender than the base is.
    case $TEXT_FLAGS in *--field* | *--delimiter*) ;; *) SESSIONS=--plain-text ;; esac
    : > "$state/usual.txt"
    if split_log "$TEXT_FLAGS" "$log" &&
        run_wv "$SESSIONS $TRAIN_FLAGS" train "$work/earlier.tsv" -o "$work/trial.safetensors" &&
        run_wv "$SESSIONS $NEXT_FLAGS" eval "$work/trial.safetensors" "$work/held.tsv" --next > "$work/scores"
    then
        add_to_usual "$work/scores"
    else
        status=$? && test $status = 1 || exit $status
        echo "warning: $log gives no usual hit rate; the nights will" >&2
    fi
    : > "$state/held.tsv"
}

# set_aside LEVEL REASON: everything stays as the night before left it.
set_aside() {
    echo "$1: $log is set aside: $2" | tee "$notes.verdict" >&2
    test "$1" = warning || touch "$FAILED"
    cp "$state_before/usual.txt" "$state_before/held.tsv" "$state"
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

# Robots repeat a session far more often than customers do. A model predicts them well, so no score
# shows them. Too often is over MOST_COPIES times, 2% of the night, and five times the usual share.
leave_out_robots() {
    sessions > "$work/all.tsv"
    awk -v least="$MOST_COPIES" -v usual="$(median 2)" '
        BEGIN { share = usual < 0.004 ? 0.02 : usual < 1 / 9 ? 5 * usual : (1 + usual) / 2 }
        NR == FNR { all++; if (/\t/) seen[$0]++; next }
        seen[$0] <= least + 0 || seen[$0] <= share * all' "$work/all.tsv" "$work/all.tsv" > "$work/people.tsv"
    all=$(($(wc -l < "$work/all.tsv"))) && robots=$((all - $(wc -l < "$work/people.tsv")))
    test $robots -gt 0 || return 0
    some="$robots of its $all sessions"
    why="copies of a few, as from robots; if they are customers, give a higher number than MOST_COPIES=$MOST_COPIES"
    test $((2 * robots)) -le $all || set_aside warning "$some are $why"
    echo "warning: $log: left out $some, which are $why" >&2
    split_log "$SESSIONS" "$work/people.tsv"
}

night() {
    model=$4 state_before=$5 before=$6
    notes=${model%.safetensors} new=$work/model.safetensors
    rate=$(median 1)
    rm -f "$notes.scores" "$notes.held-out.scores" "$notes.verdict"

    split_log "$TEXT_FLAGS" "$log" || unusable $?
    leave_out_robots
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
    cp "$state_before/usual.txt" "$state"
    add_to_usual "$notes.scores"
    mv "$work/held.tsv" "$state"
    echo "$log is learned: $verdict" | tee "$notes.verdict"
    mv "$new" "$model"
}

"$task" "$@"
