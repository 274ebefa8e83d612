import re
import signal
import socket
import subprocess
import sys

from playwright.sync_api import expect

TOKEN = "a-token-for-this-test"
PROGRAM = "import sys; from keyobj_search.cli.main import main; sys.exit(main())"


def test_the_command_prints_an_address_that_works_and_stops_quietly(page, tmp_path):
    command = [sys.executable, "-c", PROGRAM, "serve", "--port", "0", "--token", TOKEN]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            page.goto(re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0])
            expect(page.get_by_text("No footage yet")).to_be_visible()
            assert TOKEN not in page.url
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=30)[1], server.returncode) == ("", 0)
        finally:
            server.kill()
    assert not any(tmp_path.iterdir())


def test_a_port_in_use_gets_one_line(keyobj):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = keyobj("serve", "--port", taken.getsockname()[1])
    (line,) = refused.err.splitlines()
    assert refused.status == 1 and "--port" in line
