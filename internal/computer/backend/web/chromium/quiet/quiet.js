/* global chrome */

// What an extension sets lies over the user's own settings, and holds only while it is loaded.
const { services } = chrome.privacy;
for (const name of ["passwordSavingEnabled", "autofillAddressEnabled", "autofillCreditCardEnabled", "translationServiceEnabled", "searchSuggestEnabled"]) {
  services[name].set({ value: false });
}
chrome.contentSettings.automaticDownloads.set({ primaryPattern: "<all_urls>", setting: "allow" });
chrome.downloads.setUiOptions({ enabled: false });
