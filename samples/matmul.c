// mirdbg samples/matmul.c
static inline int dot(const int *row, const int *column, int n) {
    int sum = 0;
    for (int k = 0; k < n; k++)
        sum += row[k] * column[k * n];
    return sum;
}

void matmul(int *restrict c, const int *a, const int *b, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            c[i * n + j] = dot(a + i * n, b + j, n);
}
