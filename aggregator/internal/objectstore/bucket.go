package objectstore

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	"daybreak/aggregator/internal/memory"
)

// The SDKs wait for ever, so every request has a limit.
const (
	// silence is how long a store may take to answer, or to go on with an answer.
	silence = 15 * time.Second
	// slowestUpload is in bytes per second. An upload's progress cannot be seen.
	slowestUpload = 100 << 10
	// downloadAttempts is for answers that break off. The SDKs repeat only the requests that get none.
	downloadAttempts = 3
	pageSize         = 1000
)

// bucket is the objects of one whose keys begin with a prefix, which is "" or ends with a slash.
type bucket struct {
	blobs *blob.Bucket
	// root is the scheme and the bucket's name.
	root, prefix string
	silence      time.Duration
}

func (b bucket) String() string { return strings.TrimSuffix(b.root+"/"+b.prefix, "/") }

func (b bucket) Under(name string) Store {
	b.prefix += name + "/"
	return b
}

func (b bucket) Sync() error { return nil }

func (b bucket) Get(ctx context.Context, name string) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		object, hasBegun, err := b.download(ctx, name)
		if err == nil || !hasBegun || attempt == downloadAttempts {
			return object, b.explain(ctx, "read", name, err)
		}
	}
}

func (b bucket) download(ctx context.Context, name string) (object []byte, hasBegun bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(b.silence, cancel)
	defer watchdog.Stop()
	reader, err := b.blobs.NewReader(ctx, b.prefix+name, nil)
	if err != nil {
		return nil, false, err
	}
	defer reader.Close()
	object = make([]byte, max(reader.Size(), 0))
	memory.Claim(object)
	for part := range slices.Chunk(object, 256<<10) {
		watchdog.Reset(b.silence)
		if _, err := io.ReadFull(reader, part); err != nil {
			return nil, true, err
		}
	}
	return object, true, nil
}

func (b bucket) Put(ctx context.Context, name string, object []byte) error {
	limited, cancel := context.WithTimeout(ctx, b.silence+time.Duration(len(object)/slowestUpload)*time.Second)
	defer cancel()
	options := &blob.WriterOptions{ContentType: "application/octet-stream", BufferSize: len(object) + 1, BeforeWrite: b.inOnePart}
	return b.explain(ctx, "write", name, b.blobs.Upload(limited, b.prefix+name, bytes.NewReader(object), options))
}

// inOnePart keeps S3 from multipart uploads. It would keep the parts of one that is killed for ever, and out of sight.
func (b bucket) inOnePart(as func(any) bool) error {
	var client *s3.Client
	var uploader *transfermanager.Client
	if b.blobs.As(&client) && as(&uploader) {
		*uploader = *transfermanager.New(client, func(o *transfermanager.Options) {
			o.MultipartUploadThreshold, o.RequestChecksumCalculation = math.MaxInt64, client.Options().RequestChecksumCalculation
		})
	}
	return nil
}

func (b bucket) Remove(ctx context.Context, name string) error {
	limited, cancel := context.WithTimeout(ctx, b.silence)
	defer cancel()
	return unlessMissing(b.explain(ctx, "remove", name, b.blobs.Delete(limited, b.prefix+name)))
}

func (b bucket) List(ctx context.Context, prefix string) (entries []Entry, err error) {
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		limited, cancel := context.WithTimeout(ctx, b.silence)
		page, token, err = b.blobs.ListPage(limited, token, pageSize, &blob.ListOptions{Prefix: b.prefix + prefix, Delimiter: "/"})
		cancel()
		if err != nil {
			return nil, b.explain(ctx, "list", "", err)
		}
		for _, o := range page {
			entries = append(entries, Entry{strings.TrimSuffix(strings.TrimPrefix(o.Key, b.prefix), "/"), o.IsDir, o.ModTime})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
