import pytest

from actors.common.toolkit.refusal import Refusal
from actors.web.addresses import Reach, is_public, web_address

PRIVATE = (
    "127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 "
    "::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::"
)


def test_the_rule():
    assert [ip for ip in PRIVATE.split() if is_public(ip)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]))


def test_what_the_owner_typed_may_be_private_and_nothing_else():
    reach = Reach(("wiki.lan",), web_address("nas:5000/a"))
    reach.vet("nas", "10.0.0.2", 5000)
    reach.vet("wiki.lan", "10.0.0.3", 80)
    for host, ip, port in (("nas", "10.0.0.2", 22), ("other", "10.0.0.2", 5000)):
        with pytest.raises(Refusal):
            reach.vet(host, ip, port)


def test_a_typed_name_cannot_turn_private():
    reach = Reach((), web_address("example.com"))
    reach.vet("example.com", "93.184.216.34", 443)
    with pytest.raises(Refusal):
        reach.vet("example.com", "127.0.0.1", 443)


@pytest.mark.parametrize("text", ["file:///etc/passwd", "ftp://a/b", "", "two words", "http://a:99999", "http://[::x]"])
def test_what_is_no_web_address(text):
    with pytest.raises(Refusal):
        web_address(text)
