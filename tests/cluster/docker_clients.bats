#!/usr/bin/env bats
# Docker's clients behave the same through a job's relay.
# bats file_tags=docker

load lib/cluster
load lib/docker

setup_file() {
    can_run_docker || return 0
    dockerd_start
    cluster_start ours
}

setup() {
    needs_docker
    needs_commands python3 docker-compose
    cd "$WORK" || return
}

# alike COMMAND: it succeeds, and prints the same in a job as outside. Leaves that in $output.
alike() {
    output=$(as_user srun bash -o pipefail -ec "[[ \$DOCKER_HOST == */cleanstep/* ]]; $1" 2>&1) || fail "$output" || return
    assert_equal "$output" "$(as_user bash -o pipefail -ec "$1" 2>&1)"
}

@test "run, with a terminal, input and an exit code" {
    alike "script --quiet --return --command 'docker run -it --rm --network none box tty' /dev/null < <(sleep 2) | grep -ao /dev/pts/0"
    alike "head -c 3000000 /dev/zero | docker run -i --rm --network none box sh -c 'wc -c; exit 7' || echo \$?"
    assert_equal "$(xargs <<<"$output")" "3000000 7"
}

@test "exec, logs -f and cp" {
    alike "docker run -d --network none --name cc box sh -c 'echo one; until [ -e /in ]; do sleep 0.1; done; echo two' >/dev/null
        echo piped | docker exec -i cc cat
        docker exec -d cc true
        echo copied >in; docker cp in cc:/in; docker logs -f cc; docker cp cc:/in - | tar -xO; docker rm cc"
    assert_equal "$(xargs <<<"$output")" "piped one two copied cc"
}

@test "build, save and load" {
    install -d -o jobuser context
    printf '%s\n' 'FROM box' 'COPY Dockerfile /' 'RUN echo built >/note' >context/Dockerfile
    alike "docker build --quiet --network none --tag made context &>/dev/null; docker save made >made.tar; docker rmi made >/dev/null
        docker load --quiet <made.tar; docker run --rm --network none made cat /note; docker rmi made >/dev/null"
    assert_contains "$output" built
}

@test "compose, whose containers end with the job that started them last" {
    printf '%s\n' 'version: "3"' 'services:' '  s: {image: box, command: sleep 3000, network_mode: none, container_name: composed}' >c.yml
    for _ in 1 2; do
        as_user srun sh -ec 'docker-compose -f c.yml up -d; docker-compose -f c.yml exec -T s true'
        assert_clean
        container_is composed exited
    done
}

@test "the Python client, which uses one connection again after a refused upgrade and a detached exec" {
    as_user srun python3 - <<'END'
import docker

client = docker.from_env()
start = dict(image="box", network_mode="none", labels={"own": "kept"})
assert client.containers.run(command="echo hello", **start) == b"hello\n"
first = client.containers.run(command="sleep 3000", name="first", detach=True, **start)
assert first.exec_run("echo inside").output == b"inside\n"
first.exec_run("true", detach=True)
try:
    client.api.exec_start("0" * 64)
    raise SystemExit("an unknown exec was started")
except docker.errors.NotFound:
    pass
second = client.containers.run(command="sleep 3000", name="second", detach=True, **start)
assert sorted(second.labels) == ["cleanstep.job", "own"]
END
    assert_clean
    container_is first exited
    container_is second exited
}

@test "requests in every form of the Engine API are labelled, and bad ones get a clear error" {
    as_user srun python3 - <<'END'
import http.client, json, os, socket

def connect():
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(os.environ["DOCKER_HOST"].removeprefix("unix://"))
    return peer

def ask(peer, *pieces):
    try:
        for piece in pieces:
            peer.sendall(piece)
    except BrokenPipeError:
        pass
    response = http.client.HTTPResponse(peer)
    response.begin()
    return response.status, json.loads(response.read())

peer = connect()
newest = ask(peer, b"GET /version HTTP/1.1\r\nHost: d\r\n\r\n")[1]["ApiVersion"].encode()
body = b'{"Image":"box","Cmd":["true"],"labels":{"a":"\\u00e9"},"HostConfig":{"NetworkMode":"none"}}'
sized = b"Content-Length: %d\r\n\r\n" % len(body) + body
chunked = b"Transfer-Encoding: chunked\r\n\r\n5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])
for version, rest in (b"", sized), (b"/v" + newest, chunked), (b"", b"Expect: 100-continue\r\n" + sized):
    request = b"POST %s/containers/create?x=1 HTTP/1.1\r\nHost: d\r\nContent-Type: application/json\r\n" % version + rest
    status, made = ask(peer, *(request[at:at + 7] for at in range(0, len(request), 7)))
    assert status == 201, made
    found = ask(peer, b"GET /containers/%s/json HTTP/1.1\r\nHost: d\r\n\r\n" % made["Id"].encode())[1]
    assert found["Config"]["Labels"] == {"a": "\u00e9", "cleanstep.job": os.environ["SLURM_JOB_ID"]}, found

create = b"POST /containers/create HTTP/1.1\r\nHost: d\r\nContent-Type: application/json\r\n"
for request, status, words in (
    (b"nonsense\r\n", 400, "cannot read the request"),
    (b"GET /version HTTP/1.1\r\n" + b"X: y\r\n" * 400000, 431, "header"),
    (create + b"Content-Length: 99999999999\r\n\r\n", 413, "16 MiB"),
    (create + b"Transfer-Encoding: chunked\r\n\r\n2000000\r\n" + b" " * 0x2000000, 413, "16 MiB"),
    (create + b"Transfer-Encoding: chunked\r\n\r\nxyz\r\n\r\n", 400, "chunk"),
    (create + b"Content-Length: 100000\r\n\r\n" + b"[" * 100000, None, ""),
):
    answer = ask(connect(), request)
    assert answer[0] == (status or answer[0]) and answer[0] >= 400 and words in answer[1]["message"], answer
END
}
