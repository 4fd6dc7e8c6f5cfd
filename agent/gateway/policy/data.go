package policy

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"strings"

	"tabwarden/agent/home/config"
)

// Subject is what a call's parameters name that a session may not be allowed.
type Subject int

// The subjects. Cookies are not among them, as those calls have a handler of their own.
const (
	NoSubject   Subject = iota
	SiteData            // by an origin, a storage key, a cache's id or a worker's scope
	Opens               // an address for Chrome to load
	Loads               // an address that is read by a page that is already open
	Answers             // the headers of a response, which may set cookies
	ReadsFiles          // paths for a page or Chrome to read, with all that is in them
	OpensFiles          // the same, where Chrome may make a page or an extension of one
	WritesFiles         // the path of a folder
	Tunnels             // calls that the gateway does not relay itself, which only a private Chrome takes
)

// Names says which of a call's parameters name its subject. A dot leads into an object.
type Names struct {
	Subject Subject
	Params  []string
}

// NamedBy says what a call names. It covers refused calls too, since a private Chrome takes them.
func NamedBy(method string) Names { return named[method] }

// AllNamed yields each method that names something.
func AllNamed() iter.Seq2[string, Names] { return maps.All(named) }

var named = indexNames([]namesRow{
	{SiteData, "origin", `
		Browser.grantPermissions Network.getCertificate ServiceWorker.deliverPushMessage ServiceWorker.dispatchPeriodicSyncEvent
		ServiceWorker.dispatchSyncEvent Storage.clearDataForOrigin Storage.getUsageAndQuota Storage.overrideQuotaForOrigin
		Storage.trackCacheStorageForOrigin Storage.trackIndexedDBForOrigin Storage.untrackCacheStorageForOrigin
		Storage.untrackIndexedDBForOrigin`},
	{SiteData, "origin embeddedOrigin", `Browser.setPermission`},
	{SiteData, "issuerOrigin", `Storage.clearPrivateVerificationTokens Storage.clearTrustTokens`},
	{SiteData, "storageKey", `
		Storage.clearDataForStorageKey Storage.setStorageBucketTracking Storage.trackCacheStorageForStorageKey
		Storage.trackIndexedDBForStorageKey Storage.untrackCacheStorageForStorageKey Storage.untrackIndexedDBForStorageKey`},
	{SiteData, "securityOrigin storageKey storageBucket.storageKey", `
		CacheStorage.requestCacheNames IndexedDB.clearObjectStore IndexedDB.deleteDatabase IndexedDB.deleteObjectStoreEntries
		IndexedDB.getMetadata IndexedDB.requestData IndexedDB.requestDatabase IndexedDB.requestDatabaseNames`},
	{SiteData, "cacheId", `CacheStorage.deleteCache CacheStorage.deleteEntry CacheStorage.requestCachedResponse CacheStorage.requestEntries`},
	{SiteData, "storageId.securityOrigin storageId.storageKey", `
		DOMStorage.clear DOMStorage.getDOMStorageItems DOMStorage.removeDOMStorageItem DOMStorage.setDOMStorageItem`},
	{SiteData, "bucketFileSystemLocator.storageKey", `FileSystem.getDirectory`},
	{SiteData, "bucket.storageKey", `Storage.deleteStorageBucket`},
	{SiteData, "key.site", `Network.deleteDeviceBoundSession`},
	{SiteData, "scopeURL", `ServiceWorker.skipWaiting ServiceWorker.startWorker ServiceWorker.unregister ServiceWorker.updateRegistration`},

	{Opens, "url", `Network.loadNetworkResource PWA.launch Page.navigate Target.createTarget`},
	{Opens, "installUrlOrBundleUrl", `PWA.install`},
	{Loads, "url", `Fetch.continueRequest Page.getResourceContent Page.searchInResource`},
	{Answers, "responseHeaders binaryResponseHeaders", `Fetch.continueResponse Fetch.fulfillRequest`},

	{ReadsFiles, "files", `DOM.setFileInputFiles`},
	{OpensFiles, "files", `PWA.launchFilesInApp`},
	{OpensFiles, "data.files", `Input.dispatchDragEvent`},
	{OpensFiles, "path", `Extensions.loadUnpacked`},
	{WritesFiles, "downloadPath", `Browser.setDownloadBehavior Page.setDownloadBehavior`},

	{Tunnels, "message", `Target.sendMessageToTarget`},
	{Tunnels, "", `Target.exposeDevToolsProtocol`},
})

type namesRow struct {
	subject         Subject
	params, methods string
}

func indexNames(rows []namesRow) map[string]Names {
	names := map[string]Names{}
	for _, row := range rows {
		for method := range strings.FieldsSeq(row.methods) {
			names[method] = Names{row.subject, strings.Fields(row.params)}
		}
	}
	return names
}

// ReadsAnyFile is why DevTools' own pages are refused even in a private Chrome.
const ReadsAnyFile = "DevTools' own pages can read any file, tabwarden's home included"

var (
	devTools = regexp.MustCompile(`(?i)^(view-source:)*devtools:`)
	ignored  = regexp.MustCompile(`[\x00- ]`) // by Chrome, in an address
)

// IsDevTools says whether an address is of one of those pages.
func IsDevTools(address string) bool {
	return devTools.MatchString(ignored.ReplaceAllString(address, ""))
}

// OutOfReach is why a session may not delete the cookies of some sites. It has deleted those of the others, if there are any.
func OutOfReach(sites, others string) string {
	why := fmt.Sprintf("it would delete cookies of %s, where this session has no tab, and could sign the person out; "+
		"name your own site's domain, or open the site first; to permit it all the same, add %q to allow in config.toml", sites, config.ClearData)
	if others != "" {
		return fmt.Sprintf("only in part: the cookies of %s are deleted, but %s", others, why)
	}
	return why
}
