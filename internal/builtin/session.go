package builtin

import (
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

func (r registry) addSession() {
	now := varying(total(func(r *row) vec.Value { return intValue(r.Env.Now) }))
	now.Clock = true
	r.add("now|transaction_timestamp|statement_timestamp() timestamptz", now)
	r.add("daybreak_lsn() pg_lsn", varying(total(func(r *row) vec.Value { return vec.LSNValue(r.Env.LSN) })))
	r.add("current_user|session_user() name", varying(total(func(r *row) vec.Value { return textValue(r.Env.User) })))
	r.add("current_database() name", varying(total(func(r *row) vec.Value { return textValue(r.Env.Database) })))
	r.add("current_schema() name", varying(total(func(r *row) vec.Value { return vec.Value{Text: r.Env.Schema, Null: r.Env.Schema == ""} })))
	r.add("current_setting(text) text; current_setting(text, bool) text", varying(fallible(func(r *row) (vec.Value, error) {
		return r.setting(string(r.bytes(0)), len(r.Args) > 1 && r.int(1) != 0)
	})))
	set := varying(seeingNulls(fallible(setConfig)))
	set.Volatile = true
	r.add("set_config(text, text, bool) text", set)
	r.add("daybreak_setting_names() _text", varying(total(func(r *row) vec.Value { return r.strings(r.Env.SettingNames) })))
	r.add("pg_backend_pid() int4", varying(total(func(r *row) vec.Value { return intValue(int32(r.Env.Process)) })))
	r.add("pg_is_in_recovery() bool", varying(total(func(*row) vec.Value { return boolValue(false) })))
	r.add("version() text", varying(fallible(func(r *row) (vec.Value, error) {
		version, err := r.setting("server_version", false)
		return textValue("PostgreSQL " + version.Text + " on daybreak"), err
	})))
}

func setConfig(r *row) (vec.Value, error) {
	var value *string
	switch {
	case r.Env.Configure == nil:
		return vec.Null, sqlstate.Unsupported("set_config outside a query")
	case r.isNull(0):
		return vec.Null, sqlstate.NullValueNotAllowed.Errorf("SET requires parameter name")
	case !r.isNull(1):
		value = new(string(r.bytes(1)))
	}
	shown, err := r.Env.Configure(string(r.bytes(0)), value, !r.isNull(2) && r.int(2) != 0)
	return textValue(shown), err
}

func (r *row) setting(name string, optional bool) (vec.Value, error) {
	if r.Env.Setting == nil {
		return vec.Null, sqlstate.Unsupported("reading the setting %q outside a session", name)
	}
	if value, ok := r.Env.Setting(name); ok {
		return textValue(value), nil
	}
	if optional {
		return vec.Null, nil
	}
	return vec.Null, sqlstate.UndefinedObject.Errorf("unrecognized configuration parameter %q", name)
}
