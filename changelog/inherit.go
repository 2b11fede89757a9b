package changelog

import "context"

// InheritDefinitions gives a log that has no definitions those that another has now.
func InheritDefinitions(ctx context.Context, heir, from Log) error {
	if _, has, err := heir.Definitions().Bounds(ctx); err != nil || has > 0 {
		return err
	}
	records, err := ReadDefinitions(ctx, from)
	if err != nil {
		return err
	}
	return heir.Definitions().Append(ctx, records...)
}

// ReadDefinitions returns those that a log has now.
func ReadDefinitions(ctx context.Context, log Log) (records [][]byte, err error) {
	_, end, err := log.Definitions().Bounds(ctx)
	if err != nil {
		return nil, err
	}
	err = readRange(ctx, log.Definitions(), 0, end, func(_ int64, record []byte) error {
		records = append(records, record)
		return nil
	})
	return records, err
}
