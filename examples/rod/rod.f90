! Heat flows along a rod. The time step is tuned inside the run, under a limit on the error:
! it must be small while the profile is sharp, and may grow as that fades.
program rod
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit
  use surtune
  implicit none

  character(*), parameter :: spec = &
    '{knobs: {steps: {choices: [256, 128, 64, 32, 16, 8, 4]}}, outputs: {error: {}}, require: [error <= 2e-5]}'
  integer, parameter :: cells = 400, blocks = 300
  real(dp), parameter :: block_time = 2e-4_dp

  type(surtune_blocks) :: tuner
  real(dp) :: heat(cells), fine(cells), coarse(cells), knobs(1)
  integer :: i, block, steps, total
  logical :: redo

  heat = [(exp(-((i - 0.5_dp)/cells - 0.3_dp)**2/0.01_dp), i=1, cells)]
  call check(surtune_blocks_open('rod', '1', spec, tuner))

  total = 0
  block = 1
  do while (block <= blocks)
    call check(surtune_blocks_next(tuner, knobs))
    steps = nint(knobs(1))
    fine = advanced(heat, steps)
    coarse = advanced(heat, steps/2)
    call check(surtune_blocks_report(tuner, redo, [maxval(abs(fine - coarse))]))

    total = total + steps
    if (redo) cycle
    heat = fine
    block = block + 1
  end do

  call check(surtune_blocks_close(tuner))
  print '(a, f6.4, a, i0, a, i0)', 'peak ', maxval(heat), '; steps ', total, ', against ', 256*blocks

contains

  subroutine check(code)
    integer, intent(in) :: code
    if (code == surtune_ok) return
    write (error_unit, '(a)') surtune_message()
    stop 1
  end subroutine

  ! Takes one block by implicit steps, with insulated ends.
  function advanced(start, steps) result(u)
    real(dp), intent(in) :: start(cells)
    integer, intent(in) :: steps
    real(dp) :: u(cells), pivot(cells), r
    integer :: i, step

    r = block_time/steps*cells**2
    pivot = 1 + 2*r
    pivot([1, cells]) = 1 + r
    do i = 2, cells
      pivot(i) = pivot(i) - r**2/pivot(i - 1)
    end do

    u = start
    do step = 1, steps
      do i = 2, cells
        u(i) = u(i) + r*u(i - 1)/pivot(i - 1)
      end do
      u(cells) = u(cells)/pivot(cells)
      do i = cells - 1, 1, -1
        u(i) = (u(i) + r*u(i + 1))/pivot(i)
      end do
    end do
  end function
end program
