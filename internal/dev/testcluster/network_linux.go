package testcluster

import (
	"math/rand/v2"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Network joins hosts that are network namespaces. Each has one TUN device, and the test carries the
// IP packets between those, so that it can delay and drop them on any kernel. Use it within Isolated.
type Network struct {
	t *testing.T

	mu     sync.Mutex
	hosts  map[netip.Addr]*Host
	random *rand.Rand
}

// Link is the state of a host's connection, in each direction. The zero Link is perfect.
type Link struct {
	Delay time.Duration
	Loss  float64 // the part of the packets that is dropped; 1 is a partition
}

// Host is a network namespace.
type Host struct {
	Address netip.Addr

	network           *Network
	namespace, device *os.File
	link              Link // the network's lock guards it
}

// NewNetwork gives a network with no hosts, which ends with the test.
func NewNetwork(t *testing.T) *Network {
	return &Network{t: t, hosts: map[netip.Addr]*Host{}, random: rand.New(rand.NewPCG(1, 2))}
}

// AddHost adds a host, with an address from a range that is reserved for examples.
func (n *Network) AddHost() *Host {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()

	h := &Host{Address: netip.AddrFrom4([4]byte{198, 51, 100, byte(1 + len(n.hosts))}), network: n}
	n.elsewhere(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() {
		h.namespace, h.device = n.currentNamespace(), n.openDevice()
		Run(n.t, "ip", "link", "set", "lo", "up")
		Run(n.t, "ip", "address", "add", h.Address.String()+"/24", "dev", deviceName)
		Run(n.t, "ip", "link", "set", deviceName, "up")
	})
	n.t.Cleanup(func() { _, _ = h.device.Close(), h.namespace.Close() })
	n.hosts[h.Address] = h
	go h.send()
	return h
}

// Do calls start, whose processes are then on the host.
func (h *Host) Do(start func()) {
	h.network.elsewhere(func() error { return unix.Setns(int(h.namespace.Fd()), unix.CLONE_NEWNET) }, start)
}

// SetLink changes what becomes of the host's packets from now on.
func (h *Host) SetLink(l Link) {
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	h.link = l
}

// elsewhere calls do while this thread is in the namespace that enter takes it to.
func (n *Network) elsewhere(enter func() error, do func()) {
	runtime.LockOSThread()
	home := n.currentNamespace()
	defer func() {
		n.must(unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
		n.must(home.Close())
		runtime.UnlockOSThread()
	}()

	n.must(enter())
	do()
}

func (n *Network) currentNamespace() *os.File {
	f, err := os.Open("/proc/thread-self/ns/net")
	n.must(err)
	return f
}

const deviceName = "tun0"

func (n *Network) openDevice() *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	n.must(err)
	request, err := unix.NewIfreq(deviceName)
	n.must(err)

	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	n.must(unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	return os.NewFile(uintptr(fd), deviceName)
}

func (n *Network) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// send passes on the host's packets until its device is closed. Those that go close together may change places.
func (h *Host) send() {
	for {
		packet := make([]byte, 1500)
		size, err := h.device.Read(packet)
		if err != nil {
			return
		}
		if to, delay := h.route(packet[:size]); to != nil {
			time.AfterFunc(delay, func() { _, _ = to.device.Write(packet[:size]) }) // a packet may get lost
		}
	}
}

// route gives no host for a packet that is lost.
func (h *Host) route(data []byte) (to *Host, delay time.Duration) {
	const headerSize = 20 // of IPv4, which ends with the destination
	if len(data) < headerSize || data[0]>>4 != 4 {
		return nil, 0
	}

	n := h.network
	n.mu.Lock()
	defer n.mu.Unlock()
	to = n.hosts[netip.AddrFrom4([4]byte(data[headerSize-4:]))]
	if to == nil || n.random.Float64() < h.link.Loss || n.random.Float64() < to.link.Loss {
		return nil, 0
	}
	return to, h.link.Delay + to.link.Delay
}
