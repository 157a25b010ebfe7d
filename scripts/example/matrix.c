/* Adds up a matrix twice. Going down its columns misses the cache; going along its rows does not.
 */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 4096

static __attribute__((noinline)) void fill(int (*matrix)[SIZE])
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            matrix[row][column] = row ^ column;
}

static __attribute__((noinline)) long sum_by_rows(int (*matrix)[SIZE], int pass)
{
    long sum = 0;

    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum += matrix[row][column] * pass;
    return sum;
}

static __attribute__((noinline)) long sum_by_columns(int (*matrix)[SIZE], int pass)
{
    long sum = 0;

    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            sum += matrix[row][column] * pass;
    return sum;
}

int main(void)
{
    int(*matrix)[SIZE] = malloc(sizeof(int[SIZE][SIZE]));
    long difference = 0;

    if (!matrix)
        return 1;
    fill(matrix);
    for (int pass = 1; pass <= 5; pass++)
        difference += sum_by_rows(matrix, pass) - sum_by_columns(matrix, pass);
    printf("the sums differ by %ld\n", difference);
    free(matrix);
    return 0;
}
