package chrome

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/andybalholm/brotli"
)

// Chrome serves its description of the DevTools protocol only on a debugging port, and no call returns
// it. So it is read from where Chrome has it: among the compressed resources in resources.pak.

// brotliMark begins a compressed resource, and is followed by six bytes of its size.
var brotliMark = []byte{0x1e, 0x9b}

// Protocol returns what /json/protocol has on the port of the Chrome with this process id.
func Protocol(pid int) ([]byte, error) {
	program, err := (&Process{PID: pid}).handle().Exe()
	if err != nil {
		return nil, err
	}
	folder := filepath.Dir(program)
	frameworks, _ := filepath.Glob(filepath.Join(folder, "../Frameworks/*.framework/Resources/resources.pak"))
	pak, err := os.ReadFile(append(frameworks, filepath.Join(folder, "resources.pak"))[0])
	if err != nil {
		return nil, err
	}
	for resource := range resources(pak) {
		if !bytes.HasPrefix(resource, brotliMark) || len(resource) < 8 {
			continue
		}
		text := bufio.NewReader(brotli.NewReader(bytes.NewReader(resource[8:])))
		if start, _ := text.Peek(200); bytes.HasPrefix(start, []byte("{")) && bytes.Contains(start, []byte(`"domains"`)) {
			return io.ReadAll(text)
		}
	}
	return nil, fmt.Errorf("the resources of %s have no description of the protocol", program)
}

// resources yields each in a pak file of version 5. After a header, it lists the id and the offset of
// each, and one more for the end of the last.
func resources(pak []byte) iter.Seq[[]byte] {
	const header, entry = 12, 6
	return func(yield func([]byte) bool) {
		if len(pak) < header || binary.LittleEndian.Uint32(pak) != 5 {
			return
		}
		count := min(int(binary.LittleEndian.Uint16(pak[8:])), (len(pak)-header)/entry-1)
		offset := func(i int) int { return min(int(binary.LittleEndian.Uint32(pak[header+i*entry+2:])), len(pak)) }
		for i := range count {
			if from, to := offset(i), offset(i+1); from <= to && !yield(pak[from:to]) {
				return
			}
		}
	}
}
