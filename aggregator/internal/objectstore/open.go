package objectstore

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
)

var schemes = []string{s3blob.Scheme, gcsblob.Scheme, azureblob.Scheme}

// IsURL is true of a mistyped one too, which must not become a directory.
func IsURL(place string) bool {
	scheme, _, hasColon := strings.Cut(strings.ToLower(place), ":")
	return strings.Contains(place, ":/") || hasColon && slices.Contains(schemes, scheme)
}

// Bucket returns the store at a URL, whose path is a prefix and whose query has gocloud's options. It sends no request.
func Bucket(ctx context.Context, place string) (Store, error) {
	// No error quotes the URL, since a secret may be anywhere in one that is malformed.
	if location, _, _ := strings.Cut(place, "?"); strings.Contains(location, "@") {
		return nil, errors.New("the URL cannot hold credentials: put them in the provider's variables, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	u, err := url.Parse(place)
	var options url.Values
	if err == nil {
		options, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" || u.Port() != "" || u.Fragment != "" {
		return nil, errors.New("give a directory, s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or azblob://CONTAINER/PREFIX; a server's address goes in an option, as in ?endpoint=http://host:8333")
	}
	b := bucket{root: u.Scheme + "://" + u.Host, silence: silence}
	if prefix := path.Join("/", u.Path, options.Get("prefix")); prefix != "/" {
		b.prefix = prefix[1:] + "/"
	}
	options.Del("prefix")
	// Objects have checksums of their own. Some stores refuse the SDK's, and it logs each answer that lacks one.
	for _, option := range []string{"request_checksum_calculation", "response_checksum_validation"} {
		if u.Scheme == s3blob.Scheme && !options.Has(option) {
			options.Set(option, "when_required")
		}
	}
	bare := url.URL{Scheme: u.Scheme, Host: u.Host, RawQuery: options.Encode()}
	if b.blobs, err = blob.OpenBucket(context.WithoutCancel(ctx), bare.String()); err != nil {
		return nil, errors.New(withoutSecrets(err))
	}
	return b, nil
}
