package chrome

import (
	"context"
	"fmt"
	"os"
)

// Memory is about how many bytes all of Chrome's processes hold.
func (b *Browser) Memory(ctx context.Context) (total uint64, err error) {
	processes, err := b.processes(ctx)
	for _, p := range processes {
		total += memoryOf(p.ID)
	}
	return total, err
}

// memoryOf leaves out the pages that processes share where the system tells them apart, as Linux does.
func memoryOf(pid int) uint64 {
	var size, resident, shared uint64
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if _, err := fmt.Sscan(string(pages), &size, &resident, &shared); err == nil {
		return (resident - min(shared, resident)) * uint64(os.Getpagesize())
	}
	if memory, err := (&Process{PID: pid}).handle().MemoryInfo(); err == nil {
		return memory.RSS
	}
	return 0 // It has just ended.
}
