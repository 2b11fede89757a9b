package main

import (
	"fmt"

	"daybreak/transform"
)

const hashKeyVariable = envPrefix + "_HASH_KEY"

// transformFlags say what to change in tables before they reach a log.
type transformFlags struct {
	Transform   section[transform.Rules] `placeholder:"YAML" help:"Rules per table that drop, mask, hash or rename columns, filter rows and compute columns. Best given in the --config file."`
	HashKeyFile string                   `placeholder:"FILE" help:"File with the secret key for hashed columns. Or set DAYBREAK_HASH_KEY."`
}

// loadRules gives the rules their key, and returns them.
func (f *transformFlags) loadRules() (*transform.Rules, error) {
	key, err := readSecret("--hash-key-file", f.HashKeyFile, hashKeyVariable)
	if err != nil {
		return nil, err
	}
	rules := &f.Transform.value
	if err := rules.SetKey(key); err != nil {
		return nil, fmt.Errorf("%w: make one with `openssl rand -hex 32`, and give it in --hash-key-file or %s", err, hashKeyVariable)
	}
	return rules, nil
}
