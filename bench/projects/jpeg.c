/* An image of six megapixels, compressed and read back by libjpeg. */
#include "timed.h"

#include "jpeglib.h"

enum { WIDTH = 3000, HEIGHT = 2000 };
static unsigned char image[HEIGHT][3 * WIDTH], *packed;
static unsigned long n_packed;
static JSAMPROW rows[HEIGHT];
static struct jpeg_error_mgr errors;

static void compress(void) {
  struct jpeg_compress_struct job = {.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&job);
  jpeg_mem_dest(&job, &packed, &n_packed);
  job.image_width = WIDTH, job.image_height = HEIGHT;
  job.input_components = 3, job.in_color_space = JCS_RGB;
  jpeg_set_defaults(&job);
  jpeg_start_compress(&job, TRUE);
  jpeg_write_scanlines(&job, rows, HEIGHT);
  jpeg_finish_compress(&job);
  jpeg_destroy_compress(&job);
}

static void decompress(boolean to_palette) {
  struct jpeg_decompress_struct job = {.err = jpeg_std_error(&errors)};
  jpeg_create_decompress(&job);
  jpeg_mem_src(&job, packed, n_packed);
  jpeg_read_header(&job, TRUE);
  job.quantize_colors = to_palette, job.two_pass_quantize = FALSE, job.dither_mode = JDITHER_NONE;
  jpeg_start_decompress(&job);
  while (job.output_scanline < HEIGHT)
    jpeg_read_scanlines(&job, rows + job.output_scanline, HEIGHT - job.output_scanline);
  jpeg_finish_decompress(&job);
  jpeg_destroy_decompress(&job);
}

int main(void) {
  for (int y = 0; y < HEIGHT; y++) {
    rows[y] = image[y];
    for (int x = 0; x < 3 * WIDTH; x++) image[y][x] = x * (x % 3 + 1) / 40 + y / 9 + x * y % 23;
  }
  TIMED("compress", (free(packed), packed = NULL), compress(), packed, n_packed);
  TIMED("decompress", , decompress(FALSE), image, sizeof image);
  TIMED("to_palette", , decompress(TRUE), image, sizeof image);
  return 0;
}
