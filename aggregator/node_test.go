package aggregator

import (
	"net"
	"testing"
)

func TestAdvertisedAddress(t *testing.T) {
	const refused = ""
	for given, want := range map[string]string{
		"node-1": "node-1:7434", "node-1.shop:9": "node-1.shop:9", "10.0.0.7": "10.0.0.7:7434",
		"fd00::7": "[fd00::7]:7434", "[fd00::7]": "[fd00::7]:7434", "[fd00::7]:9": "[fd00::7]:9",
		"": refused, "0.0.0.0": refused, "::": refused, ":9": refused, "node:0": refused, "node:http": refused, "grpc://node:9": refused, "a b": refused,
	} {
		if got, err := advertised(given, &net.TCPAddr{IP: net.IPv6unspecified, Port: 7434}); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %q and %v, want %q", given, got, err, want)
		}
	}
}
