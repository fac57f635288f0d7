"""The browser on a shared server, and on other hosts."""

import pytest
from sharing import open_site


@pytest.fixture
def hosts(box):
    """Two hosts that both have the tree, and a stand-in for ssh that notes each connection."""
    box.make("folder/inner.txt", "note.txt", data=b"local words\n")
    box.run("index", "--store", "remote", box.tree)
    program = box.folder / "ssh"
    program.write_text(f'#!/bin/sh\necho "$1" >>"$0.log"\nWARPFIND_STORE={box.folder}/remote exec $2\n')
    program.chmod(0o755)
    return {"command": ["browse", "--host", "one,two"], "env": {"WARPFIND_SSH": program}}


def test_it_keeps_one_connection_to_each_host(box, browse, hosts):
    screen = browse("--pick", size=(160, 24), **hosts).ready()
    screen.wait("from one,two")
    screen.type("note").wait("2 of 8")
    screen.press("Down").wait("one:/", "two:/", "It is on another machine", without="local words")
    screen.press("Enter")
    assert screen.picked() == f"two:{box.tree}/note.txt\n".encode()
    assert sorted((box.folder / "ssh.log").read_text().split()) == ["one", "two"]


def test_a_row_of_a_host_opens_no_local_file(box, browse, hosts, recorder):
    box.run("import", "-", "--as", "list", "--store", "remote", input=f"{box.folder}/ssh\n".encode())
    for query in ("note", "exact:ssh"):
        screen = browse("--opener", recorder, query, **hosts).ready()
        screen.press("Enter").wait("is on another machine")
    assert not (box.folder / "record").exists()


def test_views_that_need_snapshots_are_refused(browse, hosts):
    browse("--view", "changes", **hosts).wait("the Changes view does not work with --host")


def test_it_browses_a_shared_server_and_outlasts_its_restart(box, browse):
    with open_site(box) as site:
        site.box.make("folder/inner.txt", data=b"some words\n")
        site.index()
        server = site.serve()
        screen = browse("exact:folder", command=["browse", "--connect", site.socket], size=(160, 24)).ready()
        screen.wait("1 of 3")
        screen.press("Right").wait("inner.txt", "some words")
        server.terminate()
        server.wait()
        site.box.make("folder/later.txt")
        site.index()
        site.serve()
        screen.press("F5").wait("later.txt")
