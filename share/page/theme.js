// Light or dark, following the system. It runs before the first paint, so that nothing flashes.

{
	const dark = matchMedia("(prefers-color-scheme: dark)");
	const follow = () => {
		const { dataset } = document.documentElement;
		dataset.theme = dataset.chosenTheme ?? (dark.matches ? "dark" : "light");
	};
	dark.addEventListener("change", follow);
	follow();
}
