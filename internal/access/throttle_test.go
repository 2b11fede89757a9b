package access

import (
	"encoding/base64"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xdg-go/scram"
)

func loginByBasic(_ *testing.T, p *Policy, name, password, client string) error {
	_, err := p.Login("Basic "+base64.StdEncoding.EncodeToString([]byte(name+":"+password)), client)
	return err
}

func loginBySCRAM(t *testing.T, p *Policy, name, password, client string) error {
	server, serverErr := p.StartSCRAM(name, client)
	own, ownErr := scram.SHA256.NewClient(name, password, "")
	if err := errors.Join(serverErr, ownErr); err != nil {
		t.Fatal(err)
	}
	conversation := own.NewConversation()
	var answer []byte
	for range 2 {
		message, err := conversation.Step(string(answer))
		if err != nil {
			t.Fatal(err)
		}
		if answer, err = server.Step([]byte(message)); err != nil {
			return err
		}
	}
	return nil
}

func TestFailedLoginsAreThrottled(t *testing.T) {
	for _, login := range []func(*testing.T, *Policy, string, string, string) error{loginByBasic, loginBySCRAM} {
		synctest.Test(t, func(t *testing.T) {
			p, _ := load(t, Config{}, "{ann: {password: right}, bob: {password: right}}")
			expect := func(want error, name, password, client string) {
				t.Helper()
				if err := login(t, p, name, password, client); !errors.Is(err, want) {
					t.Fatalf("%s with %s from %s: %v", name, password, client, err)
				}
			}
			const client, neighbour, stranger = "[2001:db8::1]:1000", "[2001:db8::2]:2000", "[2001:db8:1::1]:1000"
			for range freeFailures {
				expect(nil, "ann", "right", client)
				expect(errWrongSecret, "ann", "wrong", client)
			}
			expect(errWrongSecret, "ann", "right", client)
			expect(errWrongSecret, "ann", "right", neighbour)
			expect(nil, "ann", "right", stranger)
			expect(nil, "bob", "right", client)

			time.Sleep(failureCost)
			expect(nil, "ann", "right", client)
			expect(errWrongSecret, "ann", "wrong", client)
			expect(errWrongSecret, "ann", "right", client)

			time.Sleep(time.Hour)
			expect(errWrongSecret, "nobody", "wrong", client)
			expect(errWrongSecret, "bob", "wrong", "192.0.2.1:1000")
			if len(p.throttle.paid) != 1 {
				t.Errorf("it remembers %v", p.throttle.paid)
			}
		})
	}
}
