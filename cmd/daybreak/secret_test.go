package main

import "testing"

func TestWithoutPasswords(t *testing.T) {
	for message, want := range map[string]string{
		"unexpected argument postgres://u:secret@h:5432/db": "unexpected argument postgres://u:xxxxx@h:5432/db",
		"kafka:/u:se@c/r:et@h/topic is wrong":               "kafka:/u:xxxxx@h/topic is wrong",
		"postgres://h/db?PassWord=secret is wrong":          "postgres://h/db?PassWord=xxxxx is wrong",
		`host=h password = 'se\' cret' user=u`:              "host=h password = xxxxx user=u",
		"write postgres://user:password@host":               "write postgres://user:password@host",
		"postgres://u@h:5432/db: wrong password for u":      "postgres://u@h:5432/db: wrong password for u",
	} {
		if got := withoutPasswords(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
