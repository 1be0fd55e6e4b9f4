# shellcheck shell=bash
# Runs checks to their end, and adds up their counts. Source this file.

passed=0 failed=0 skipped=0 failed_steps=()

# step NAME COMMAND...: adds the command's own closing count, or else counts it as one check.
step() {
  local name=$1 start=$SECONDS status=0 log
  local count='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$'
  log=$(mktemp)
  echo "=== $name"
  "${@:2}" 2>&1 | tee "$log" || status=$?
  if [[ $(tail -n 1 "$log") =~ $count ]]; then
    passed=$((passed + BASH_REMATCH[1]))
    failed=$((failed + BASH_REMATCH[2] + (status != 0 && BASH_REMATCH[2] == 0)))
    skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
  else
    passed=$((passed + (status == 0)))
    failed=$((failed + (status != 0)))
  fi
  rm "$log"
  ((status == 0)) || failed_steps+=("$name")
  echo "=== $name took $((SECONDS - start)) s"
}

# start_idle_step NAME COMMAND...: runs it on the CPU time that the next steps leave unused, so it
# must not mind long pauses. One at a time. finish_idle_step waits for it, and reports it as a step.
start_idle_step() {
  idle_name=$1 idle_log=$(mktemp)
  set -m # A process group of its own, for abandon_idle_step.
  nice -n 19 "${@:2}" </dev/null &>"$idle_log" &
  idle_process=$!
  set +m
}

# For an EXIT trap, since Ctrl-C does not reach a step in the background.
abandon_idle_step() {
  [[ -n ${idle_process:-} ]] || return 0
  kill -- "-$idle_process" 2>/dev/null || true
  rm -f "$idle_log"
}

finish_idle_step() {
  local status=0
  wait "$idle_process" || status=$?
  idle_process=
  step "$idle_name" replay "$idle_log" "$status"
  rm "$idle_log"
}

replay() { cat "$1" && return "$2"; }

# skip_step NAME REASON
skip_step() {
  echo "=== $1: SKIPPED, because $2"
  skipped=$((skipped + 1))
}

# Fails if any step did.
print_total() {
  local name
  for name in "${failed_steps[@]}"; do echo "FAILED: $name"; done
  ((skipped == 0)) || echo "$skipped skipped"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
