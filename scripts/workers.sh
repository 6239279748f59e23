#!/usr/bin/env bash
# Runs Redis, PostgreSQL and some workers on 127.0.0.1 until it is stopped. See docs/workers.md.
set -euo pipefail

usage="Usage: $0 [-n WORKERS] [-d FOLDER] [-r REDIS_PORT] [-p POSTGRES_PORT] [-- WORKER_OPTIONS]"
count=2
folder=/var/tmp/explain-eval-workers-$EUID
redis_port=16379
postgres_port=15432
program=${EXPLAIN_EVAL:-explain-eval}
start_limit_s=120
stop_limit_s=15

fail() {
    echo "Error: $*" >&2
    exit 2
}

while getopts n:d:r:p:h option; do
    case $option in
        n) count=$OPTARG ;;
        d) folder=$OPTARG ;;
        r) redis_port=$OPTARG ;;
        p) postgres_port=$OPTARG ;;
        h) echo "$usage" && exit ;;
        *) fail "$usage" ;;
    esac
done
shift $((OPTIND - 1))
for number in "$count" "$redis_port" "$postgres_port"; do
    [[ $number =~ ^(0|[1-9][0-9]{0,4})$ ]] || fail "-n, -r and -p take whole numbers, and '$number' is none."
done

# Debian keeps the server's programs off the path, in a folder for each version.
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[[ -x $postgres_bin/postgres ]] && command -v redis-server >/dev/null ||
    fail "Redis or PostgreSQL is missing. Install them: sudo apt-get install redis-server postgresql"
command -v "$program" >/dev/null ||
    fail "$program is not on the path. Activate its environment, or set EXPLAIN_EVAL to the program."

# PostgreSQL refuses to run as root.
as_postgres=(env -C /)
((EUID)) || as_postgres+=(setpriv --reuid postgres --regid postgres --init-groups)

private() { (umask 077 && cat >"$folder/$1"); }

prepare_folder() {
    (umask 066 && mkdir -p -- "$folder") || fail "Cannot make $folder. Give another folder with -d."
    [[ -O $folder && ! -L $folder ]] || fail "$folder is not your own folder. Give another with -d."
    folder=$(realpath -- "$folder")
    "${as_postgres[@]}" test -x "$folder" ||
        fail "The user postgres cannot enter $folder. Give -d a folder under /var/tmp."
    # What this script starts inherits the lock, so the folder stays taken while any of it runs.
    exec 9>"$folder/lock"
    flock --nonblock 9 || fail "$folder is in use. Stop that script, or give another folder with -d."
    # Loopback is open to every user of the machine, and whoever can queue a step can run code.
    [[ -s $folder/password ]] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' | private password
    password=$(<"$folder/password")
    private env <<END
export EXPLAIN_EVAL_BROKER_URL=redis://:$password@127.0.0.1:$redis_port/0
export EXPLAIN_EVAL_DATABASE_URL=postgresql+psycopg2://dagster:$password@127.0.0.1:$postgres_port/postgres
END
}

create_database() {
    install -d -m 700 "$folder/postgres"
    install -m 600 "$folder/password" "$folder/postgres/password"
    ((EUID)) || chown -R postgres: "$folder/postgres"
    "${as_postgres[@]}" "$postgres_bin/initdb" --pgdata "$folder/postgres/data" --username dagster \
        --pwfile "$folder/postgres/password" --auth scram-sha-256 --encoding UTF8 --no-locale \
        >"$folder/postgres.log" 2>&1 || fail "PostgreSQL could not create its files. See $folder/postgres.log."
}

declare -A pids=()

# start NAME COMMAND...: in a session of its own, so that Ctrl-C reaches this script alone, which stops in order.
start() {
    local name=$1
    shift
    : >"$folder/$name.log"
    setsid "$@" >>"$folder/$name.log" 2>&1 </dev/null &
    pids[$name]=$!
    echo $! >"$folder/$name.pid"
}

running() { [[ -n ${pids[$1]:-} ]] && kill -0 "${pids[$1]}" 2>/dev/null; }

# await NAME TEXT: until its log says TEXT. Asking the port could get an answer from someone else's server.
await() {
    local deadline=$((SECONDS + start_limit_s))
    until grep -qi "$2" "$folder/$1.log"; do
        if ! running "$1" || ((SECONDS > deadline)); then
            tail -n 5 "$folder/$1.log" >&2
            fail "$1 did not start. The lines above end $folder/$1.log. Ports are set with -r and -p."
        fi
        sleep 0.2
    done
}

# stop SIGNAL NAME...: what outlasts the limit is killed. A worker loses no stored reply by that.
stop() {
    local signal=$1 deadline=$((SECONDS + stop_limit_s)) name
    shift
    for name; do
        if running "$name"; then kill "-$signal" "${pids[$name]}"; fi
    done
    for name; do
        while running "$name"; do
            ((SECONDS < deadline)) || kill -KILL -- "-${pids[$name]}"
            sleep 0.2
        done
        rm -f "$folder/$name.pid"
    done
}

stop_all() {
    set +e
    trap '' INT TERM HUP
    stop TERM "${workers[@]}"
    stop TERM redis
    # On SIGTERM, PostgreSQL would wait for the UI to disconnect.
    stop INT postgres
}

prepare_folder
mapfile -t workers < <(seq -f 'worker%g' "$count")
trap stop_all EXIT
trap 'exit 0' INT TERM HUP

# The queue is not saved: after a restart, nothing waits for the steps that were in it.
private redis.conf <<END
bind 127.0.0.1
port $redis_port
requirepass $password
save ""
END
start redis env -C "$folder" redis-server "$folder/redis.conf"
[[ -d $folder/postgres/data ]] || create_database
start postgres "${as_postgres[@]}" "$postgres_bin/postgres" -D "$folder/postgres/data" \
    -h 127.0.0.1 -p "$postgres_port" -k ''
await redis 'ready to accept connections'
await postgres 'ready to accept connections'

source "$folder/env"
for name in "${workers[@]}"; do start "$name" "$program" worker --name "$name" "$@"; done
for name in "${workers[@]}"; do await "$name" 'is ready'; done

echo "Redis, PostgreSQL and $count workers are ready. Ctrl-C stops them."
echo "In another shell: source $(printf %q "$folder/env")"
while running redis && running postgres; do sleep 1; done
fail "Redis or PostgreSQL stopped. See the logs in $folder."
