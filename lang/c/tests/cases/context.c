/* The new text is one statement wherever the old one was, and line numbers are kept. */
int choose(int mode, int n, int *a) {
	if (mode)
		while (n--) a[n] = 1;
	else
		switch (n) {
		case 2: for (; n; n--) *a++ = 2;
		}
	return __LINE__;
}
