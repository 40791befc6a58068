const tabs = [...document.querySelectorAll<HTMLElement>(".panel [role=tab]")];

export function showTab(name: string): void {
  for (const tab of tabs) {
    const panel = document.getElementById(tab.getAttribute("aria-controls") ?? "") as HTMLElement;
    panel.hidden = panel.id !== `tab-${name}`;
    tab.ariaSelected = String(!panel.hidden);
  }
}

export function addTabs(): void {
  for (const tab of tabs) tab.onclick = () => showTab(tab.getAttribute("aria-controls")?.slice(4) ?? "");
}
